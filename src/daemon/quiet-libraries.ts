// Under DEBUG, libraries print what they send, and ioredis sends Redis's password. They read the variable as
// they load, so this must be imported before any of them.
delete process.env.DEBUG;
