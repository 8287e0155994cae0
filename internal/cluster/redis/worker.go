package redis

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/redis/rueidis"

	"dibs/internal/cluster/wire"
	"dibs/internal/engine/relay"
	"dibs/internal/sale"
)

// maxDrains bounds the lanes that one node drains at a time.
const maxDrains = 1024

// Worker is where the claims in a Stream end up.
type Worker interface {
	relay.Queue
	// Status gives the counts that follow a batch.
	Status(ctx context.Context, id string) (*sale.Sale, sale.Counts, error)
	// Ready is nil while it can reach the ledger.
	Ready() error
}

// drainScript ends some entries: it acknowledges and deletes them, gives back what
// they set aside, and publishes their verdicts. Then it takes the next, first those
// idle for a second. One worker has a lane at a time, so that batches are few and large.
// ARGV 3 on: this node, the start of a node's channel; and then each entry's id and verdicts.
// It returns the entries taken, each as its id and its fields.
var drainScript = rueidis.NewLuaScript(common + `
local me, idle, count = ARGV[3], 1000, 64
for i = 5, #ARGV, 2 do
  local entry = redis.call('XRANGE', stream, ARGV[i], ARGV[i])[1]
  if entry then
    local field = {call = '', prints = '', uses = ''}
    for f = 1, #entry[2], 2 do field[entry[2][f]] = entry[2][f + 1] end
    redis.call('XDEL', stream, ARGV[i])
    redis.pcall('XACK', stream, 'workers', ARGV[i])
    for p = 1, #field.prints, 16 do redis.call('HDEL', index, string.sub(field.prints, p, p + 15)) end
    for name, units in string.gmatch(field.uses, '(#%S-)=([1-9]%d*)') do redis.pcall('HINCRBY', index, name, '-' .. units) end
    for call, node in string.gmatch(field.call .. (redis.call('HGET', index, '@' .. field.call) or ''), '((%w+):%d+)') do
      redis.call('PUBLISH', ARGV[4] .. node, 'v' .. call .. ' ' .. ARGV[i + 1])
    end
    redis.call('HDEL', index, '@' .. field.call)
  end
end
if redis.call('XLEN', stream) == 0 then
  redis.call('DEL', stream, index, lease)
  return {}
end
if (redis.call('GET', lease) or me) ~= me then return {} end
redis.pcall('XGROUP', 'CREATE', stream, 'workers', 0)
local entries = redis.call('XAUTOCLAIM', stream, 'workers', me, idle, 0, 'COUNT', count)[2]
local fresh = redis.call('XREADGROUP', 'GROUP', 'workers', me, 'COUNT', count, 'STREAMS', stream, '>')
for _, entry in ipairs(fresh and fresh[1][2] or {}) do entries[#entries + 1] = entry end
if #entries > 0 then redis.call('SET', lease, me, 'PX', idle) else redis.call('DEL', lease) end
return entries`)

// drains has the lanes that this node is draining, and for each whether it was woken again meanwhile.
type drains struct {
	mu     sync.Mutex
	active map[relay.Route]bool
}

// begin reports whether the caller should drain a lane. One that is being drained is marked as woken instead.
func (d *drains) begin(route relay.Route) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, active := d.active[route]; active {
		d.active[route] = true
		return false
	}
	if len(d.active) >= maxDrains {
		return false
	}
	d.active[route] = false
	return true
}

// endUnlessWoken reports whether a drain is over. Otherwise the caller must drain its lane again.
func (d *drains) endUnlessWoken(route relay.Route) (ended bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if woken := d.active[route]; woken {
		d.active[route] = false
		return false
	}
	delete(d.active, route)
	return true
}

func (r *Redis) wake(route relay.Route) {
	namesLane := 0 <= route.Lane && route.Lane < route.Lanes && route.Lanes <= sale.MaxLanes
	if !namesLane || r.Worker.Ready() != nil {
		return
	}
	if r.drains.begin(route) {
		r.running.Go(func() { r.drainWhileWoken(route) })
	}
}

func (r *Redis) drainWhileWoken(route relay.Route) {
	for {
		r.drain(route)
		if r.drains.endUnlessWoken(route) {
			return
		}
	}
}

// drain decides a lane's entries until there are none for this worker.
func (r *Redis) drain(route relay.Route) {
	var ended []string
	var counts sale.Counts
	for keys := r.keys.sale(route.Sale, route.Lanes); ; {
		reply, err := r.run(r.life, drainScript, keys, append([]string{strconv.Itoa(route.Lane), countsArg(counts), r.node, r.keys.node("")}, ended...)...)
		if err != nil {
			return
		}
		entries, err := reply.AsXRange()
		if err != nil || len(entries) == 0 {
			return
		}
		ended = r.decide(route, entries)
		if _, counts, err = r.Worker.Status(r.life, route.SaleID); err != nil || counts.Sale != route.Sale {
			counts = sale.Counts{}
		}
	}
}

// decide returns each entry's id and verdicts.
func (r *Redis) decide(route relay.Route, entries []rueidis.XRangeEntry) (ended []string) {
	batch, verdicts := relay.Batch{Route: route}, make([][]wire.Verdict, len(entries))
	for n, entry := range entries {
		admitted := map[string]bool{}
		for print := range slices.Chunk([]byte(entry.FieldValues["prints"]), wire.FingerprintSize) {
			admitted[string(print)] = true
		}
		claims, _ := wire.DecodeClaims(entry.FieldValues["claims"])
		var kept []sale.Claim
		for _, claim := range claims {
			if print := wire.Fingerprint(claim); admitted[print] {
				delete(admitted, print)
				kept, verdicts[n] = append(kept, claim), append(verdicts[n], wire.Verdict{Fingerprint: print})
			}
		}
		if len(kept) == 0 || len(admitted) > 0 {
			r.Log.Warn("a damaged entry of the queue in Redis was dropped", "sale", route.SaleID, "entry", entry.ID)
			kept, verdicts[n] = nil, nil
		}
		batch.Claims = append(batch.Claims, kept...)
	}
	// After an error the results are undecided, and the edges see to the claims.
	results, _ := r.Worker.Decide(r.life, batch)
	for n, entry := range entries {
		for i := 0; i < len(verdicts[n]) && len(results) > 0; i++ {
			verdicts[n][i].Result, results = results[0], results[1:]
		}
		ended = append(ended, entry.ID, r.Sealer.EncodeVerdicts(verdicts[n]))
	}
	return ended
}
