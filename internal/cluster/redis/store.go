package redis

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/rueidis"
)

// Get implements cache.Store.
func (r *Redis) Get(ctx context.Context, keys ...string) ([][]byte, error) {
	client := r.client.Load()
	if client == nil {
		return nil, errAway
	}
	commands := make(rueidis.Commands, len(keys))
	for i, key := range keys {
		commands[i] = (*client).B().Get().Key(r.keys.cached(key)).Build()
	}
	values := make([][]byte, len(keys))
	for i, reply := range (*client).DoMulti(ctx, commands...) {
		value, err := reply.ToString()
		if err == nil {
			values[i] = append([]byte{}, value...)
		} else if !rueidis.IsRedisNil(err) {
			return nil, err
		}
	}
	return values, nil
}

// swapScript takes one key. ARGV: the old value, the new one, and its life. An empty value is none.
var swapScript = rueidis.NewLuaScript(`
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
if ARGV[2] == '' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3]) end
return 1`)

// Swap implements cache.Store.
func (r *Redis) Swap(ctx context.Context, key string, old, value []byte, life time.Duration) (bool, error) {
	reply, err := r.run(ctx, swapScript, []string{r.keys.cached(key)}, string(old), string(value), strconv.FormatInt(life.Milliseconds(), 10))
	swapped, _ := reply.AsInt64()
	return swapped == 1, err
}
