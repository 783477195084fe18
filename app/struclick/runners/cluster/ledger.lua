-- The ledger's atomic operations. ARGV[1] selects one; ledger.py documents them.
--
--   struclick:running, :ended   runs, by the time at which they started or ended
--   struclick:run:RUN           a run's state, and the number of its tasks in each "STAGE STATE"
--   struclick:tasks:RUN         its task records as JSON (see task_records.py), by task id
--   struclick:due               "RUN TASK" of the tasks to be claimed, by the time at which a message was sent
--   struclick:leases            "RUN TASK" of the claimed tasks, by the end of their lease
--   struclick:workers           workers, by the time until which they count as alive

local MAX_ATTEMPTS = 3
local RUNNING, ENDED = 'struclick:running', 'struclick:ended'
local DUE, LEASES, WORKERS = 'struclick:due', 'struclick:leases', 'struclick:workers'

local clock = redis.call('TIME') -- The server's clock, so that the workers' clocks need not agree.
local now = clock[1] + clock[2] / 1e6
local messages = {} -- What the caller must send: {stage, run, task id}.

local function make_run_key(run) return 'struclick:run:' .. run end
local function make_tasks_key(run) return 'struclick:tasks:' .. run end
local function split_member(member) return string.match(member, '^(%S+) (.*)$') end

local function load_task(run, id)
  local text = redis.call('HGET', make_tasks_key(run), id)
  return text and cjson.decode(text)
end

local function update_count(run, record, change)
  -- The cleanup task does not count toward the run's progress.
  if record.parent or record.stage == 'summarizer' then
    redis.call('HINCRBY', make_run_key(run), record.stage .. ' ' .. record.state, change)
  end
end

local function delete_task(run, id)
  local record = load_task(run, id)
  if not record then return end
  update_count(run, record, -1)
  redis.call('HDEL', make_tasks_key(run), id)
  redis.call('ZREM', DUE, run .. ' ' .. id)
  redis.call('ZREM', LEASES, run .. ' ' .. id)
end

local function save_task(run, record, state)
  delete_task(run, record.id)
  record.state = state
  redis.call('HSET', make_tasks_key(run), record.id, cjson.encode(record))
  update_count(run, record, 1)
end

-- Adds no message. The sweeper sends one, as for a message that was sent at `sent_at` and lost.
local function mark_due(run, record, sent_at)
  record.owner = nil
  save_task(run, record, 'due')
  redis.call('ZADD', DUE, sent_at, run .. ' ' .. record.id)
end

local function schedule_task(run, record)
  if record.state ~= 'waiting' or record.blockers > 0 then return save_task(run, record, record.state) end
  mark_due(run, record, now)
  messages[#messages + 1] = {record.stage, run, record.id}
end

local function end_run(run, state, reason)
  if state ~= 'ended' then
    for _, text in ipairs(redis.call('HVALS', make_tasks_key(run))) do
      local record = cjson.decode(text)
      if record.state == 'due' or record.state == 'running' then save_task(run, record, 'cancelled') end
    end
  end
  redis.call('HSET', make_run_key(run), 'state', state, 'reason', reason, 'ended', now)
  redis.call('ZREM', RUNNING, run)
  redis.call('ZADD', ENDED, now, run)
  schedule_task(run, cjson.decode(redis.call('HGET', make_run_key(run), 'closing')))
end

local function end_task(run, record, state)
  save_task(run, record, state)
  if redis.call('HGET', make_run_key(run), 'state') ~= 'running' then return end -- It was the cleanup task.
  if state == 'failed' and record.stage == 'summarizer' then return end_run(run, 'failed', record.error) end
  if not record.parent then return end_run(run, 'ended', '') end
  for _, id in ipairs(record.followers or {}) do
    local follower = load_task(run, id)
    follower.blockers = follower.blockers - 1
    schedule_task(run, follower)
  end
  local parent = load_task(run, record.parent)
  parent.open = parent.open - 1
  if parent.open == 0 then end_task(run, parent, 'done') else save_task(run, parent, 'joining') end
end

local function fail_attempt(run, record, reason, final)
  record.error = reason
  if final then return end_task(run, record, 'failed') end
  if record.attempts < MAX_ATTEMPTS then return mark_due(run, record, now) end
  record.error = reason .. ' (' .. record.attempts .. ' attempts)'
  end_task(run, record, 'failed')
end

local function load_owned_task(run, id, owner)
  local record = load_task(run, id)
  return record and record.state == 'running' and record.owner == owner and record
end

local function start_run(run, records)
  redis.call('HSET', make_run_key(run), 'state', 'running', 'reason', '', 'ended', 0)
  redis.call('ZREM', ENDED, run)
  redis.call('ZADD', RUNNING, now, run)
  for _, record in ipairs(cjson.decode(records)) do schedule_task(run, record) end
end

local operations = {}

function operations.submit_run(run, store, records, closing)
  if redis.call('HSETNX', make_run_key(run), 'closing', closing) == 0 then return messages end
  redis.call('HSET', make_run_key(run), 'store', store, 'started', now)
  start_run(run, records)
  return messages
end

function operations.claim_task(run, id, owner, lease)
  local record = load_task(run, id)
  if record and record.state == 'due' then
    record.owner, record.attempts = owner, record.attempts + 1
    save_task(run, record, 'running')
  end
  -- An owner that did not receive the reply may repeat its claim.
  return operations.renew_lease(run, id, owner, lease) == 1 and cjson.encode(record)
end

function operations.renew_lease(run, id, owner, lease)
  if not load_owned_task(run, id, owner) then return 0 end
  redis.call('ZADD', LEASES, now + lease, run .. ' ' .. id)
  return 1
end

function operations.finish_task(run, id, owner, records)
  local record, children = load_owned_task(run, id, owner), cjson.decode(records)
  if not record then return messages end
  for _, child in ipairs(children) do
    if load_task(run, child.id) then
      fail_attempt(run, record, 'child task ' .. child.id .. ' already exists in the run', true)
      return messages
    end
  end
  record.error, record.open = '', #children
  if #children == 0 then end_task(run, record, 'done') else save_task(run, record, 'joining') end
  for _, child in ipairs(children) do schedule_task(run, child) end
  return messages
end

function operations.fail_task(run, id, owner, reason, final)
  local record = load_owned_task(run, id, owner)
  if record then fail_attempt(run, record, reason, final == '1') end
  return messages
end

function operations.release_task(run, id, owner)
  local record = load_owned_task(run, id, owner)
  if not record then return messages end
  record.state, record.attempts = 'waiting', record.attempts - 1
  schedule_task(run, record)
  return messages
end

function operations.cancel_run(run)
  if redis.call('HGET', make_run_key(run), 'state') ~= 'running' then return false end
  end_run(run, 'cancelled', '')
  return messages
end

function operations.reopen_run(run, ended, records)
  if redis.call('HGET', make_run_key(run), 'ended') ~= ended then return false end
  for _, id in ipairs(redis.call('HKEYS', make_tasks_key(run))) do delete_task(run, id) end
  start_run(run, records)
  return messages
end

function operations.expire_leases()
  for _, member in ipairs(redis.call('ZRANGEBYSCORE', LEASES, '-inf', now)) do
    local run, id = split_member(member)
    local record = load_task(run, id)
    redis.call('ZREM', LEASES, member)
    if record and record.state == 'running' then
      fail_attempt(run, record, 'its worker stopped renewing the lease', false)
      redis.call('ZADD', DUE, 'XX', 0, member) -- Resend at once: the task has already waited one lease.
    end
  end
  return messages
end

function operations.take_overdue_messages(seconds)
  for _, member in ipairs(redis.call('ZRANGEBYSCORE', DUE, '-inf', now - seconds)) do
    local run, id = split_member(member)
    redis.call('ZADD', DUE, now, member)
    messages[#messages + 1] = {string.match(id, '^[^/]+'), run, id}
  end
  return messages
end

function operations.delete_old_runs(seconds, max_count)
  local expired_count = redis.call('ZCOUNT', ENDED, '-inf', now - seconds)
  for _ = 1, math.max(expired_count, redis.call('ZCARD', ENDED) - max_count) do
    local run = redis.call('ZPOPMIN', ENDED)[1]
    delete_task(run, cjson.decode(redis.call('HGET', make_run_key(run), 'closing')).id)
    redis.call('UNLINK', make_run_key(run), make_tasks_key(run))
  end
end

function operations.record_heartbeat(worker, seconds)
  redis.call('ZADD', WORKERS, now + seconds, worker)
  redis.call('ZREMRANGEBYSCORE', WORKERS, '-inf', now)
end

function operations.list_workers()
  return redis.call('ZRANGEBYSCORE', WORKERS, now, '+inf')
end

return operations[ARGV[1]](unpack(ARGV, 2))
