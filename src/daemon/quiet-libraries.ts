// Stops libraries from writing to the broker's output. The libraries read these variables as they load,
// so this file must be imported before any library.

// With DEBUG set, ioredis prints every command that it sends, including Redis's password.
delete process.env.DEBUG;

// The AWS SDK warns that its future versions need a newer Node, in lines that are not JSON. The SDK is pinned.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
