// Package zookeeper carries signals between nodes, through one znode that all of them watch.
package zookeeper

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"path"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"

	"dibs/internal/cluster/health"
	"dibs/internal/cluster/wire"
	"dibs/internal/engine/signals"
	"dibs/internal/sale"
)

const (
	sessionTimeout = 6 * time.Second
	// callTimeout is how slow ZooKeeper may be before it counts as failed.
	callTimeout = 2 * time.Second
	retryGap    = 500 * time.Millisecond
)

// Address is some servers of one ensemble, and a path on them.
type Address struct {
	servers []string
	path    string
}

var addressFormat = regexp.MustCompile(`^zk://([^/@?#\s]+)((?:/[\w-][\w.-]*)*)/?$`)

// ParseAddress reads zk://host:port,host:port/path.
func ParseAddress(address string) (Address, error) {
	bad := errors.New("must look like zk://host:2181/path, with commas between several hosts")
	parts := addressFormat.FindStringSubmatch(strings.TrimSpace(address))
	if parts == nil {
		return Address{}, bad
	}
	servers := zk.FormatServers(strings.Split(parts[1], ","))
	for _, server := range servers {
		if host, port, err := net.SplitHostPort(server); err != nil || host == "" || port == "" || strings.Trim(port, "0123456789") != "" {
			return Address{}, bad
		}
	}
	return Address{servers, parts[2]}, nil
}

// Signals is one node's link. It connects in the background, and again whenever it must.
type Signals struct {
	Health *health.Part

	servers  []string
	znode    string
	listener signals.Listener
	conn     atomic.Pointer[zk.Conn]
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Start returns at once, whether or not ZooKeeper can be reached. The ledger's identity keeps installations apart.
func Start(address Address, ledger string, listener signals.Listener, log *slog.Logger) *Signals {
	ctx, stop := context.WithCancel(context.Background())
	s := &Signals{Health: health.New("zookeeper", log), servers: address.servers, znode: address.path + "/dibs-" + ledger, listener: listener, stop: stop}
	s.running.Go(func() {
		for ctx.Err() == nil {
			if err := s.session(ctx); ctx.Err() == nil {
				_ = s.Health.Note(err)
			}
			select {
			case <-ctx.Done():
			case <-time.After(retryGap):
			}
		}
	})
	return s
}

// Close ends the link.
func (s *Signals) Close() {
	s.stop()
	s.running.Wait()
}

type silent struct{}

func (silent) Printf(string, ...any) {}

// byTurns leaves looking a name up to the dial. The usual provider fails whole if one server's name is gone.
type byTurns struct {
	servers []string
	turn    atomic.Int64
}

func (b *byTurns) Init(servers []string) error { b.servers = servers; return nil }
func (b *byTurns) Len() int                    { return len(b.servers) }
func (*byTurns) Connected()                    {}

func (b *byTurns) Next() (server string, triedAll bool) {
	turn := int(b.turn.Add(1)) - 1
	return b.servers[turn%len(b.servers)], turn > 0 && turn%len(b.servers) == 0
}

// session watches until something is wrong. A new session then sets the watch
// again, and is also accepted by a server that has lost its data.
func (s *Signals) session(ctx context.Context) error {
	conn, _, err := zk.Connect(s.servers, sessionTimeout, zk.WithLogger(silent{}), zk.WithHostProvider(new(byTurns)))
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	if err := timed(conn, func() error { return create(conn, s.znode) }); err != nil {
		return err
	}
	s.conn.Store(conn)
	defer s.conn.Store(nil)
	for expected := int32(-1); ; {
		var data []byte
		var stat *zk.Stat
		var changed <-chan zk.Event
		if err := timed(conn, func() (err error) { data, stat, changed, err = conn.GetW(s.znode); return err }); err != nil {
			return err
		}
		if counts, err := wire.DecodeCounts(data); err == nil {
			s.listener.Hear(counts)
		}
		// A watch fires once, so the signals before the last are not seen.
		if stat.Version != expected {
			s.listener.Missed()
		}
		expected = stat.Version + 1
		if err := s.await(conn, changed); err != nil {
			return err
		}
	}
}

// await waits for a watch, which is silent while the connection is down.
func (s *Signals) await(conn *zk.Conn, changed <-chan zk.Event) error {
	for {
		select {
		case event := <-changed:
			return event.Err
		case <-time.After(retryGap):
		}
		if conn.State() != zk.StateHasSession {
			return zk.ErrConnectionClosed
		}
		_ = s.Health.Note(nil)
	}
}

// timed ends the connection of a call that takes too long, which is the only way to end the call.
func timed(conn *zk.Conn, call func() error) error {
	limit := time.AfterFunc(callTimeout, conn.Close)
	defer limit.Stop()
	return call()
}

func create(conn *zk.Conn, znode string) error {
	if found, _, err := conn.Exists(znode); found || err != nil {
		return err
	}
	if err := create(conn, path.Dir(znode)); err != nil {
		return err
	}
	if _, err := conn.Create(znode, nil, 0, zk.WorldACL(zk.PermAll)); !errors.Is(err, zk.ErrNodeExists) {
		return err
	}
	return nil
}

// Announce implements signals.Announcer.
func (s *Signals) Announce(_ context.Context, counts sale.Counts) {
	if conn := s.conn.Load(); conn != nil {
		data := wire.EncodeCounts(counts)
		_ = s.Health.Note(timed(conn, func() error { _, err := conn.Set(s.znode, data, -1); return err }))
	}
}
