package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	_ "modernc.org/sqlite" // the driver that reads the evidence

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

// part is a process that can be harmed.
type part struct {
	*rig.Service
	// kind is "node", "worker" or a server's name, and name tells two of a kind apart.
	kind, name string
	// links are the proxies between it and the others.
	links []*rig.Proxy
	api   *client.Client
	// busy is held during a fault.
	busy chan struct{}
}

// world is an installation. Each node reaches each server through a proxy of its own.
type world struct {
	parts []*part
	// nodes are the parts that take requests.
	nodes []*part
	db    *sql.DB
	file  string // of a SQLite ledger
	undo  []func()
}

func (w *world) add(kind, name string, s *rig.Service) *part {
	p := &part{Service: s, kind: kind, name: name, busy: make(chan struct{}, 1)}
	w.parts = append(w.parts, p)
	w.undo = append(w.undo, func() {
		p.Kill()
		_ = os.RemoveAll(p.Dir)
	})
	return p
}

func (w *world) remove() {
	for _, undo := range slices.Backward(w.undo) {
		undo()
	}
}

// server is a part with the flag and the address by which a node uses it.
type server struct {
	*part
	flag    string
	address url.URL
}

func (w *world) start(ctx context.Context, p *plan) error {
	data, err := os.MkdirTemp(p.dir, "")
	if err != nil {
		return err
	}
	var servers []server
	roles := []string{"all"}
	w.file = filepath.Join(data, "ledger.db")
	if p.ledger == rig.SQLite {
		w.db, err = sql.Open("sqlite", "file:"+w.file+"?_pragma=busy_timeout(10000)")
	} else {
		var db *rig.Database
		db, err = p.ledger.Start(ctx)
		if err != nil {
			return err
		}
		servers = append(servers, server{w.add("database", "database", db.Service), "--db", db.URL})
		roles = []string{"edge", "edge", "worker", "worker"}
		w.db, err = rig.OpenSQL(db.URL)
	}
	if err != nil {
		return err
	}
	w.undo = append(w.undo, func() { _ = w.db.Close() })
	for _, tier := range []struct {
		name, flag, scheme string
		start              func(context.Context) (*rig.Service, error)
	}{
		{"redis", "--redis", "redis", func(ctx context.Context) (*rig.Service, error) { return rig.Redis(ctx) }},
		{"memcached", "--cache", "memcache", rig.Memcached}, {"zookeeper", "--signals", "zk", rig.ZooKeeper},
	} {
		if !p.tiers {
			break
		}
		s, err := tier.start(ctx)
		if err != nil {
			return err
		}
		servers = append(servers, server{w.add(tier.name, tier.name, s), tier.flag, url.URL{Scheme: tier.scheme, Host: s.Address}})
	}
	for i, role := range roles {
		if err := w.startNode(ctx, p, i, role, data, servers); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) startNode(ctx context.Context, p *plan, index int, role, data string, servers []server) error {
	args := []string{"serve", "--data", data, "--role", role}
	var links []*rig.Proxy
	for _, s := range servers {
		proxy, err := rig.NewProxy(s.address)
		if err != nil {
			return err
		}
		w.undo = append(w.undo, proxy.Stop)
		args = append(args, s.flag, proxy.URL.String())
		links = append(links, proxy)
		s.links = append(s.links, proxy)
	}
	started, err := rig.Serve(ctx, p.dir, p.dibs, args...)
	if err != nil {
		return err
	}
	kind := "node"
	if role == "worker" {
		kind = "worker"
	}
	n := w.add(kind, fmt.Sprint(kind, " ", index%2+1), started.Service)
	n.api, err = client.New(started.URL, rig.AdminKey, 2*atOnce)
	if err != nil {
		return err
	}
	n.links = links
	w.undo = append(w.undo, n.api.Close)
	if kind == "node" {
		w.nodes = append(w.nodes, n)
	}
	return nil
}
