// The Lua scripts behind the store's atomic operations. ioredis loads them into Redis as needed.
import type { Connection } from './connection.ts';

/** The commands that `defineScripts` adds to a connection. In Lua, the key is `KEYS[1]` and the rest are `ARGV`. */
interface Scripts {
  /**
   * Runs a transaction's checks and, if all pass, its commands. `encodeTransaction` makes the arguments.
   * Returns the position, counted from 1, of the first check that fails, or 0 if the commands have run.
   * `slotKey` is not read: it routes the script to the cluster slot that all keys share.
   */
  commitTransaction(slotKey: string, ...encodedTransaction: string[]): Promise<number>;
  /** Records a heartbeat and returns 1 if the record is in the given state. Otherwise returns 0. */
  recordHeartbeat(recordKey: string, state: string, at: number): Promise<number>;
  /** Adds one to a count that expires `windowMs` after its first increment, and returns the count. */
  countInWindow(countKey: string, windowMs: number): Promise<number>;
  /** Returns the time of the node that holds the key. On a cluster, a bare TIME could go to any node. */
  readTime(slotKey: string): Promise<number>;
  /** Records that a broker replica is alive. Returns when the last silence longer than `gapMs` ended. */
  markBrokerAlive(livenessKey: string, gapMs: number): Promise<number>;
}

export type ScriptedConnection = Connection & Scripts;

/** Defines a Lua function that moves a record's last heartbeat forward, and never back. */
const DEFINE_ADVANCE_SEEN = `
local function advanceSeen(key, at)
  if tonumber(at) > tonumber(redis.call('HGET', key, 'seen') or 0) then redis.call('HSET', key, 'seen', at) end
end`;

/** Defines the Lua variable `now`: Redis's time in milliseconds. */
const DEFINE_NOW = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

const LUA: Record<keyof Scripts, string> = {
  commitTransaction: `${DEFINE_ADVANCE_SEEN}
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
if heartbeat then advanceSeen(heartbeat[1], heartbeat[2]) end
return 0`,

  recordHeartbeat: `${DEFINE_ADVANCE_SEEN}
if redis.call('HGET', KEYS[1], 'state') ~= ARGV[1] then return 0 end
advanceSeen(KEYS[1], ARGV[2])
return 1`,

  countInWindow: `
local count = redis.call('INCR', KEYS[1])
if count == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
return count`,

  readTime: `${DEFINE_NOW}
return now`,

  markBrokerAlive: `${DEFINE_NOW}
local nowText = string.format('%d', now)
if now - tonumber(redis.call('HGET', KEYS[1], 'last') or 0) > tonumber(ARGV[1]) then
  redis.call('HSET', KEYS[1], 'resumed', nowText)
end
redis.call('HSET', KEYS[1], 'last', nowText)
return tonumber(redis.call('HGET', KEYS[1], 'resumed'))`,
};

/** Adds each script to the connection as a method, and returns the same connection. */
export function defineScripts(connection: Connection): ScriptedConnection {
  for (const [name, lua] of Object.entries(LUA)) connection.defineCommand(name, { lua, numberOfKeys: 1 });
  return connection as ScriptedConnection;
}
