-- Sends one request for each line of a file, in which a line is "method path token body".
local requests, sent = {}, 0
ran_out = 0

function init(args)
  local head = " HTTP/1.1\r\nHost: " .. wrk.host .. "\r\nAuthorization: Bearer "
  for line in io.lines(args[1]) do
    local target, token, body = line:match("(%S+ %S+) (%S+) ?(.*)")
    requests[#requests + 1] = target .. head .. token .. "\r\nContent-Length: " .. #body .. "\r\n\r\n" .. body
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
