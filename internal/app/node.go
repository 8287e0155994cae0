package app

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"dibs/internal/account/token"
	"dibs/internal/engine"
	"dibs/internal/feed/webhook"
	"dibs/internal/lists"
	"dibs/internal/sqldb"
	"dibs/internal/staff"
	"dibs/internal/web/api"
	"dibs/internal/web/console"
	"dibs/internal/web/metrics"
	"dibs/internal/web/shop"
)

const (
	// requestTimeout is how long a client has to send its whole request.
	requestTimeout = 10 * time.Second
	// answerTimeout leaves room for the audit of a large sale.
	answerTimeout = time.Minute
	idleTimeout   = 2 * time.Minute
	maxHeaders    = 32 << 10
	// drainTimeout is how long a stopping node waits for open requests.
	drainTimeout = 20 * time.Second
	// tick is how often a node looks for lapsed holds and for events to send.
	tick = 250 * time.Millisecond
)

// Node is a running server.
type Node struct {
	URL     string
	Secrets Secrets
	// Failed yields an error if the node stops serving by itself.
	Failed <-chan error

	accounts  *staff.Accounts
	handler   http.Handler
	publicURL string

	// closers undo the steps of starting, last first.
	closers []func() error
	close   func() error
}

// Start runs a node. When it returns, the node is selling.
func Start(ctx context.Context, cfg Config) (*Node, error) {
	n := new(Node)
	n.close = sync.OnceValue(func() error {
		var errs []error
		for _, closer := range slices.Backward(n.closers) {
			errs = append(errs, closer())
		}
		return errors.Join(errs...)
	})
	if err := n.start(ctx, cfg); err != nil {
		_ = n.Close()
		return nil, err
	}
	return n, nil
}

// StartThrowaway runs a node in a temporary folder, which Close removes.
func StartThrowaway(ctx context.Context, listen string, log *slog.Logger) (*Node, error) {
	dir, err := os.MkdirTemp("", "dibs-")
	if err != nil {
		return nil, err
	}
	n, err := Start(ctx, Config{Listen: listen, Storage: Storage{Data: dir}, RateLimit: 5, RateBurst: 20, Log: log})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	n.closers = slices.Insert(n.closers, 0, func() error { return os.RemoveAll(dir) })
	return n, nil
}

// Close answers the open requests, decides what is queued, and stops.
func (n *Node) Close() error { return n.close() }

func (n *Node) onClose(closer func()) {
	n.closers = append(n.closers, func() error { closer(); return nil })
}

// plan is a Config that has been checked, before anything is opened.
type plan struct {
	api   api.Options
	login *token.Login
	tiers addresses
	tls   *tls.Config
}

func (c *Config) plan() (p plan, err error) {
	var errs [8]error
	errs[0] = c.check()
	p.login, errs[1] = c.login(c.Log)
	p.api.Origins, errs[2] = c.origins()
	p.api.Proxies, errs[3] = c.proxies()
	p.api.PublicURL, errs[4] = CleanPublicURL(c.PublicURL)
	p.api.Limiter, errs[5] = c.limiter()
	p.tiers, errs[6] = c.parse(c.Storage)
	p.tls, errs[7] = c.tls(c.Storage)
	if c.Domain != "" && c.PublicURL == "" {
		p.api.PublicURL = "https://" + c.Domain
	}
	return p, cmp.Or(errs[:]...)
}

func (n *Node) start(ctx context.Context, cfg Config) error {
	p, err := cfg.plan()
	if err != nil {
		return err
	}
	if cfg.DB == "" {
		lock, err := cfg.lock()
		if err != nil {
			return err
		}
		n.closers = append(n.closers, lock.Unlock)
	} else if cfg.DBConnections < sqldb.MinConnections {
		return fmt.Errorf("--db-connections must be %d or more", sqldb.MinConnections)
	}
	if n.Secrets, err = cfg.ensureSecrets(cfg.Secrets); err != nil {
		return err
	}

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.Listen)
	if err != nil {
		if cause, ok := errors.AsType[*os.SyscallError](err); ok {
			err = cause.Err
		}
		return fmt.Errorf("cannot listen on %s (%w); free that port, or choose another HOST:PORT with --listen", cfg.Listen, err)
	}
	n.onClose(func() { _ = listener.Close() })
	if n.URL = "http://" + listener.Addr().String(); p.tls != nil {
		n.URL = "https://" + listener.Addr().String()
	}

	store, err := cfg.OpenLedger(ctx, sqldb.Options{Connections: cfg.DBConnections, Clock: cfg.LedgerClock, Log: cfg.Log})
	if err != nil {
		return err
	}
	n.closers = append(n.closers, store.Close)

	identity, err := store.Identity(ctx)
	if err != nil {
		return fmt.Errorf("cannot read the ledger: %w", err)
	}

	cfg.Tick = cmp.Or(cfg.Tick, tick)
	eng, err := engine.Start(ctx, engine.Options{Ledger: store, Log: cfg.Log, Clock: cfg.Clock, Tick: cfg.Tick, Reread: cmp.Or(cfg.Reread, time.Second)})
	if err != nil {
		return fmt.Errorf("cannot load the sales: %w", err)
	}
	n.onClose(eng.Close)
	webhooks := webhook.Start(webhook.Options{Store: store, Feed: eng, Encode: api.EncodeEvent, Log: cfg.Log, Tick: cfg.Tick})
	n.onClose(webhooks.Close)
	if p.login != nil {
		p.login.Refresh(eng.Now())
	}

	p.api.Parts = n.connect(p.tiers, cfg.Role, n.Secrets.installation(identity), eng, cfg.Log)
	p.api.Engine, p.api.Webhooks, p.api.Lists = eng, webhooks, lists.New(eng)
	p.api.Tokens, p.api.AdminKey = token.NewVerifier(n.Secrets.BuyerSecret, p.login, eng.Now), n.Secrets.AdminKey
	p.api.OnlyHealth, p.api.Version, p.api.Log = cfg.Role == RoleWorker, Version(), cfg.Log
	p.api.Journal, p.api.Metrics = staff.NewJournal(store, eng.Now, cfg.Log), metrics.Handler(eng, webhooks, p.api.Parts)
	n.onClose(p.api.Journal.Close)
	n.accounts, n.publicURL = staff.NewAccounts(store, eng.Now), p.api.PublicURL
	mux := http.NewServeMux()
	if cfg.Role != RoleWorker {
		shop.Routes(mux, eng)
		console.Add(mux, console.Options{
			Engine: eng, Lists: p.api.Lists, Webhooks: webhooks, Accounts: n.accounts, Journal: p.api.Journal, Pictures: store,
			Parts: p.api.Parts, Rehearse: n.rehearse, PublicURL: n.publicURL, Proxies: p.api.Proxies, Log: cfg.Log,
		})
	}
	n.handler = api.New(mux, p.api)
	n.serve(listener, cfg, p.tls)
	return nil
}

func (n *Node) serve(listener net.Listener, cfg Config, secure *tls.Config) {
	server := &http.Server{
		Handler:        n.handler,
		TLSConfig:      secure,
		ReadTimeout:    cmp.Or(cfg.RequestTimeout, requestTimeout),
		WriteTimeout:   answerTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaders,
		ErrorLog:       slog.NewLogLogger(cfg.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	n.Failed = failed
	go func() {
		serve := server.Serve
		if secure != nil {
			serve = func(listener net.Listener) error { return server.ServeTLS(listener, "", "") }
		}
		if err := serve(listener); !errors.Is(err, http.ErrServerClosed) {
			failed <- err
		}
	}()
	n.closers = append(n.closers, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
		return nil
	})
}
