// Package redis puts Redis or Valkey in front of the ledger: a gate and a queue
// for claims, signals, and a cache. Nothing in it is trusted to say yes.
package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"

	"dibs/internal/cluster/health"
	"dibs/internal/cluster/wire"
	"dibs/internal/engine/relay"
	"dibs/internal/engine/signals"
	"dibs/internal/sale"
)

const (
	// beat is how often a node shows that it is there, and silence how long without one means that it is not.
	beat    = 250 * time.Millisecond
	silence = 2 * time.Second
	// callTimeout is how slow Redis may be before it counts as failed.
	callTimeout = time.Second
)

var errAway = errors.New("not connected")

// Options say what a node does with Redis.
type Options struct {
	Address Address
	// Ledger is the ledger's identity, which keeps installations apart.
	Ledger string
	// Sealer keeps the units that are won from whoever can listen to Redis.
	Sealer wire.Sealer
	// Worker, unless it is nil, decides the claims of all nodes.
	Worker Worker
	// Listener, unless it is nil, hears signals.
	Listener signals.Listener
	Log      *slog.Logger
}

// Redis is one node's link. It connects in the background, and again whenever it must.
type Redis struct {
	Options
	// Health fails while Redis does, and Workers while it works but no worker is alive.
	Health, Workers *health.Part

	keys   keys
	node   string
	client atomic.Pointer[rueidis.Client]
	// heardAt and workerAt are when any message came, and when a worker's beat did.
	heardAt, workerAt atomic.Int64
	calls             calls
	drains            drains

	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start returns at once, whether or not Redis can be reached.
func Start(opts Options) *Redis {
	r := &Redis{Options: opts, Health: health.New("redis", opts.Log), Workers: health.New("workers", opts.Log), keys: keys(opts.Ledger), node: rand.Text()}
	r.calls.waiting, r.drains.active = map[string]*call{}, map[relay.Route]bool{}
	r.life, r.stop = context.WithCancel(context.Background())
	r.running.Go(func() {
		for r.life.Err() == nil {
			if err := r.connection(); r.life.Err() == nil {
				_ = r.Health.Note(err)
			}
			select {
			case <-r.life.Done():
			case <-time.After(beat):
			}
		}
	})
	return r
}

// Close ends the link. Claims that this node had taken are taken over.
func (r *Redis) Close() {
	r.stop()
	r.running.Wait()
}

// connection lasts until something is wrong. Starting afresh then finds a new primary, too.
func (r *Redis) connection() error {
	client, err := rueidis.NewClient(r.Address.option())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(r.life)
	var listening sync.WaitGroup
	defer func() {
		r.client.Store(nil)
		r.workerAt.Store(0)
		r.calls.giveUp()
		cancel(nil)
		client.Close()
		listening.Wait()
	}()
	r.heardAt.Store(time.Now().UnixNano())
	r.client.Store(&client)
	listening.Go(func() {
		subscribe := client.B().Subscribe().Channel(r.keys.everybody(), r.keys.node(r.node)).Build()
		first := sync.OnceFunc(func() {
			if r.Listener != nil {
				r.Listener.Missed()
			}
		})
		cancel(errors.Join(errors.New("the subscription ended"), client.Receive(ctx, subscribe, func(m rueidis.PubSubMessage) {
			first()
			r.receive(m.Message)
		})))
	})
	for began := time.Now(); ; {
		channel, message := r.keys.node(r.node), kindEcho
		if r.Worker != nil && r.Worker.Ready() == nil {
			channel, message = r.keys.everybody(), kindWorker
		}
		if _, err := r.run(ctx, beatScript, []string{r.keys.beat()}, channel, message); err != nil {
			return err
		}
		switch {
		case since(&r.heardAt) > silence:
			return errors.New("it delivers no messages")
		case since(&r.workerAt) < silence:
			_ = r.Workers.Note(nil)
		case time.Since(began) > silence:
			_ = r.Workers.Note(errors.New("no node with the role worker or all is alive"))
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(beat):
		}
	}
}

// beatScript writes before it publishes, so that a full or read-only Redis has no workers.
// KEYS: the beat. ARGV: channel, message.
var beatScript = rueidis.NewLuaScript(`
redis.call('SET', KEYS[1], 1, 'PX', 5000)
return redis.call('PUBLISH', ARGV[1], ARGV[2])`)

func since(moment *atomic.Int64) time.Duration { return time.Since(time.Unix(0, moment.Load())) }

// run calls a script, and notes how that went.
func (r *Redis) run(ctx context.Context, script *rueidis.Lua, keys []string, args ...string) (rueidis.RedisMessage, error) {
	client := r.client.Load()
	if client == nil {
		return rueidis.RedisMessage{}, errAway
	}
	limited, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	reply, err := script.Exec(limited, *client, keys, args).ToMessage()
	if rueidis.IsRedisNil(err) {
		err = nil
	}
	if ctx.Err() == nil {
		_ = r.Health.Note(err)
	}
	return reply, err
}

// A message is one of these letters, and then its body.
const (
	kindEcho     = "e"
	kindWorker   = "w"
	kindSignal   = "s" // sale.Counts
	kindWake     = "q" // relay.Route
	kindVerdicts = "v" // a call's id, a space, and verdicts
)

// receive must not wait, or it would hold up every reply.
func (r *Redis) receive(message string) {
	r.heardAt.Store(time.Now().UnixNano())
	if message == "" {
		return
	}
	kind, body := message[:1], message[1:]
	switch kind {
	case kindWorker:
		r.workerAt.Store(time.Now().UnixNano())
	case kindSignal:
		counts, err := wire.DecodeCounts([]byte(body))
		if err == nil && r.Listener != nil {
			r.Listener.Hear(counts)
		}
	case kindWake:
		route, err := wire.DecodeRoute([]byte(body))
		if err == nil && r.Worker != nil {
			r.wake(route)
		}
	case kindVerdicts:
		id, verdicts, _ := strings.Cut(body, " ")
		r.calls.deliver(id, verdicts)
	}
}

// publishScript takes the beat as its key, only so that a cluster knows where to run it. ARGV: channel, message.
var publishScript = rueidis.NewLuaScript(`return redis.call('PUBLISH', ARGV[1], ARGV[2])`)

func (r *Redis) publish(ctx context.Context, message string) error {
	_, err := r.run(ctx, publishScript, []string{r.keys.beat()}, r.keys.everybody(), message)
	return err
}

// Announce implements signals.Announcer.
func (r *Redis) Announce(ctx context.Context, counts sale.Counts) {
	_ = r.publish(ctx, kindSignal+string(wire.EncodeCounts(counts)))
}
