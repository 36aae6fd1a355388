// Under DEBUG, libraries print what they send, and ioredis sends Redis's password. They read the variable as
// they load, so this must be imported before any of them.
delete process.env.DEBUG;
// It warns of later versions than the pinned one, in lines that are no JSON.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
