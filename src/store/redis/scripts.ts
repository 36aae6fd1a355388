import { createHash } from 'node:crypto';
import { answered, type Connection } from './connection.ts';

export type Script = (connection: Connection, key: string, ...args: (string | number)[]) => Promise<number>;

function script(source: string): Script {
  const sha = createHash('sha1').update(source).digest('hex');
  return async (connection, key, ...args) => {
    const call = connection.evalsha(sha, 1, key, ...args).catch((error: unknown) => {
      if (!(error instanceof Error) || !error.message.startsWith('NOSCRIPT')) throw error;
      return connection.eval(source, 1, key, ...args);
    });
    return Number(await answered(call));
  };
}

const NOTE_HEARTBEAT = `
local function note(key, at)
  if tonumber(at) > tonumber(redis.call('HGET', key, 'seen') or 0) then redis.call('HSET', key, 'seen', at) end
end`;

/**
 * Takes `[checks, commands, heartbeat]` as JSON, and then the bodies. A check is `[key, field, value]` or
 * `[key, size limit]`. A number at a command's end stands for the argument at that position, which spares a body its
 * escaping. Returns the position, from 1, of the first check that fails, or 0 after it has run the commands.
 * Its key only picks the cluster slot that all keys share.
 */
export const commit = script(`${NOTE_HEARTBEAT}
local checks, commands, heartbeat = unpack(cjson.decode(ARGV[1]))
for position, check in ipairs(checks) do
  if check[3] then
    if (redis.call('HGET', check[1], check[2]) or '') ~= check[3] then return position end
  elseif redis.call('ZCARD', check[1]) >= check[2] then
    return position
  end
end
for _, command in ipairs(commands) do
  if type(command[#command]) == 'number' then command[#command] = ARGV[command[#command]] end
  redis.call(unpack(command))
end
if heartbeat then note(heartbeat[1], heartbeat[2]) end
return 0`);

/** Takes a state and a time. Returns 1 if the record is in that state, and then notes the time. */
export const touch = script(`${NOTE_HEARTBEAT}
if redis.call('HGET', KEYS[1], 'state') ~= ARGV[1] then return 0 end
note(KEYS[1], ARGV[2])
return 1`);

/** Takes a window in milliseconds. Returns the count so far within it. */
export const tally = script(`
local count = redis.call('INCR', KEYS[1])
if count == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
return count`);

const NOW = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

/** The time of the node that holds the key, which on a cluster a bare TIME would not be. */
export const time = script(`${NOW}
return now`);

/** Takes a gap in milliseconds. Returns when pulses last resumed after a pause longer than that. */
export const pulse = script(`${NOW}
local stamp = string.format('%d', now)
if now - tonumber(redis.call('HGET', KEYS[1], 'last') or 0) > tonumber(ARGV[1]) then
  redis.call('HSET', KEYS[1], 'resumed', stamp)
end
redis.call('HSET', KEYS[1], 'last', stamp)
return tonumber(redis.call('HGET', KEYS[1], 'resumed'))`);
