package redis

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/redis/rueidis"

	"dibs/internal/cluster/wire"
	"dibs/internal/engine/relay"
	"dibs/internal/sale"
)

// common begins the scripts whose KEYS are keys.sale. ARGV[1] is the lane, and
// ARGV[2] the ledger's counts as "version item=count …", which are installed if they are newer.
const common = `
local stock, at = KEYS[1], 2 + 3 * ARGV[1]
local stream, index, lease = KEYS[at], KEYS[at + 1], KEYS[at + 2]
local ttl = 300000
local version = string.match(ARGV[2], '^%d+')
if version and tonumber(version) > (tonumber(redis.call('HGET', stock, 'version')) or -1) then
  redis.call('HSET', stock, 'version', version)
  for item, count in string.gmatch(ARGV[2], '(%S+)=(%d+)') do redis.call('HSET', stock, '#' .. item, count) end
end
redis.call('PEXPIRE', stock, ttl)
`

var stockScript = rueidis.NewLuaScript(common + `return 1`)

// gateScript merges identical claims, sets stock aside, and appends the batch.
// ARGV 3 on: the call, the batch, the channel and message that wake workers, the
// margin, the most claims in a lane; and then print, item and units for each claim.
// It returns a letter for each claim: admitted, merged, or no room.
var gateScript = rueidis.NewLuaScript(common + `
local call, margin, most = ARGV[3], tonumber(ARGV[7]), tonumber(ARGV[8])
if redis.call('XLEN', stream) == 0 then redis.call('DEL', stream, index) end
local function number(key, field) return tonumber(redis.call('HGET', key, field)) or 0 end
local room, aside, prints, letters, joined = {}, {}, {}, {}, {[call] = true}
local claims = number(index, '#')
for i = 9, #ARGV, 3 do
  local print, item, units = ARGV[i], '#' .. ARGV[i + 1], tonumber(ARGV[i + 2])
  if not room[item] then
    room[item] = number(stock, item) + margin
    for lane = 2, #KEYS, 3 do
      if redis.call('XLEN', KEYS[lane]) > 0 then room[item] = room[item] - number(KEYS[lane + 1], item) end
    end
  end
  local carrier = redis.call('HGET', index, print)
  if carrier then
    if not joined[carrier] then
      joined[carrier] = true
      redis.call('HSET', index, '@' .. carrier, (redis.call('HGET', index, '@' .. carrier) or '') .. ' ' .. call)
    end
    letters[#letters + 1] = 'm'
  elseif claims + #prints >= most or (units > 0 and room[item] <= 0) then
    letters[#letters + 1] = 'n'
  else
    redis.call('HSET', index, print, call)
    room[item], aside[item], prints[#prints + 1] = room[item] - units, (aside[item] or 0) + units, print
    letters[#letters + 1] = 'a'
  end
end
if #prints > 0 then
  local uses = '#=' .. #prints
  redis.call('HINCRBY', index, '#', #prints)
  for item, units in pairs(aside) do
    redis.call('HINCRBY', index, item, units)
    uses = uses .. ' ' .. item .. '=' .. units
  end
  redis.call('XADD', stream, '*', 'call', call, 'prints', table.concat(prints), 'uses', uses, 'claims', ARGV[4])
  redis.call('PEXPIRE', stream, ttl)
  redis.call('PEXPIRE', index, ttl)
end
letters = table.concat(letters)
-- What another lane has set aside may be stranded there, and be why there is no room.
for lane = 2, #KEYS, 3 do
  if (lane == at or string.find(letters, 'n')) and redis.call('EXISTS', KEYS[lane]) == 1 and redis.call('EXISTS', KEYS[lane + 2]) == 0 then
    redis.call('PUBLISH', ARGV[5], (string.gsub(ARGV[6], '"Lane":%d+', '"Lane":' .. (lane - 2) / 3)))
  end
end
return letters`)

// dropScript removes a sale. KEYS: keys.sale.
var dropScript = rueidis.NewLuaScript(`return redis.call('DEL', unpack(KEYS))`)

// maxQueued bounds the claims in one lane's Stream.
const maxQueued = 8192

func countsArg(counts sale.Counts) string {
	if counts.Sale == 0 {
		return ""
	}
	var arg strings.Builder
	arg.WriteString(strconv.FormatInt(counts.Version, 10))
	for _, item := range counts.Items {
		arg.WriteString(" " + item.ID + "=" + strconv.FormatInt(item.Available, 10))
	}
	return arg.String()
}

// Open implements relay.Relay.
func (r *Redis) Open() bool {
	return since(&r.workerAt) < silence && !r.Health.Resting() && !r.Workers.Resting()
}

// Stock implements relay.Relay.
func (r *Redis) Stock(ctx context.Context, counts sale.Counts) {
	_, _ = r.run(ctx, stockScript, r.keys.sale(counts.Sale, 1), "0", countsArg(counts))
}

// Drop implements relay.Relay.
func (r *Redis) Drop(ctx context.Context, counts sale.Counts) {
	_, _ = r.run(ctx, dropScript, r.keys.sale(counts.Sale, counts.Lanes))
}

// Decide implements relay.Queue.
func (r *Redis) Decide(ctx context.Context, batch relay.Batch) ([]relay.Result, error) {
	c := r.calls.begin(r.node, len(batch.Claims))
	defer r.calls.end(c)
	wake, prints := kindWake+string(wire.EncodeRoute(batch.Route)), make([]string, len(batch.Claims))
	args := []string{
		strconv.Itoa(batch.Lane), countsArg(batch.Counts), c.id, wire.EncodeClaims(batch.Claims),
		r.keys.everybody(), wake, strconv.Itoa(relay.AdmitMargin), strconv.Itoa(maxQueued),
	}
	for i, claim := range batch.Claims {
		prints[i] = wire.Fingerprint(claim)
		args = append(args, prints[i], claim.Item, strconv.FormatInt(batch.Uses[i], 10))
	}
	reply, err := r.run(ctx, gateScript, r.keys.sale(batch.Sale, batch.Lanes), args...)
	if err != nil {
		return nil, err
	}
	letters, _ := reply.ToString()
	results, open := make([]relay.Result, len(prints)), map[string][]int{}
	for i, letter := range []byte(letters) {
		if results[i].NoRoom = letter == 'n'; letter != 'n' {
			open[prints[i]] = append(open[prints[i]], i)
		}
	}
	nudge := time.NewTicker(beat)
	defer nudge.Stop()
	for len(open) > 0 {
		select {
		case data := <-c.verdicts:
			verdicts, err := r.Sealer.DecodeVerdicts(data)
			if err != nil || len(verdicts) == 0 {
				return results, nil // the rest are undecided
			}
			for _, v := range verdicts {
				for _, i := range open[v.Fingerprint] {
					// A twin's verdict may be older than this claim, so only a win that came after it counts.
					if won := v.Result.Order; letters[i] == 'a' || (won.Status.Live() && !won.CreatedAt.Before(batch.Claims[i].ArrivedAt)) {
						results[i] = v.Result
					}
				}
				delete(open, v.Fingerprint)
			}
		case <-nudge.C: // the worker may have died, or the batch been lost
			if err := r.nudge(ctx, batch.Route, wake); err != nil {
				return results, nil
			}
		case <-ctx.Done():
			_ = r.Workers.Note(errors.New("claims were not decided in time"))
			return results, nil
		}
	}
	return results, nil
}

// nudgeScript wakes the workers again. It returns 0 if the Stream is gone. ARGV 3 on: channel, message.
var nudgeScript = rueidis.NewLuaScript(common + `
redis.call('PUBLISH', ARGV[3], ARGV[4])
return redis.call('XLEN', stream)`)

func (r *Redis) nudge(ctx context.Context, route relay.Route, wake string) error {
	reply, err := r.run(ctx, nudgeScript, r.keys.sale(route.Sale, route.Lanes), strconv.Itoa(route.Lane), "", r.keys.everybody(), wake)
	if entries, _ := reply.AsInt64(); err == nil && (entries == 0 || !r.Open()) {
		return errAway
	}
	return err
}
