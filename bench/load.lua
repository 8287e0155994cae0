-- Sends the requests in a file. That has the headers which they share, an empty line, and then a line for each:
-- "method path token key body", with a dash for a token or a key that is left out.
local requests, sent = {}, 0
ran_out = 0

local function header(name, value)
  return value == "-" and "" or name .. value .. "\r\n"
end

function init(args)
  local lines = io.lines(args[1])
  local shared = " HTTP/1.1\r\nHost: " .. wrk.host .. "\r\n"
  for line in lines do
    if line == "" then break end
    shared = shared .. line .. "\n"
  end
  for line in lines do
    local target, token, key, body = line:match("(%S+ %S+) (%S+) (%S+) ?(.*)")
    requests[#requests + 1] = target .. shared .. header("Authorization: Bearer ", token) ..
      header("Idempotency-Key: ", key) .. "Content-Length: " .. #body .. "\r\n\r\n" .. body
  end
  collectgarbage("stop")
end

function request()
  if sent == #requests then
    ran_out = 1
    wrk.thread:stop()
    return "GET /healthz HTTP/1.1\r\nHost: bench\r\n\r\n"
  end
  sent = sent + 1
  return requests[sent]
end

local threads = {}

function setup(thread)
  threads[#threads + 1] = thread
end

function done(summary, latency)
  local e = summary.errors
  io.write(string.format(
    '\nRESULT {"answers": %d, "bytes": %d, "micros": %d, "refused": %d, "failed": %d, "p50": %d, "p99": %d, "max": %d, "ran_out": %d}\n',
    summary.requests, summary.bytes, summary.duration, e.status, e.connect + e.read + e.write + e.timeout,
    latency:percentile(50), latency:percentile(99), latency.max, threads[1]:get("ran_out")))
end
