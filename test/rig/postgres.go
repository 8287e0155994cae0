package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// newPostgres prepares a server that has no data yet. It also listens on a Unix socket in its folder.
func newPostgres(flags ...string) (*Database, error) {
	initdb, err := Find("initdb", "postgresql", "/usr/lib/postgresql/*/bin")
	if err != nil {
		return nil, err
	}
	// The other programs are beside the real file, and may not be beside a link to it.
	initdb, err = filepath.EvalSymlinks(initdb)
	if err != nil {
		return nil, err
	}
	d, err := newDatabase("postgres", "postgres")
	if err != nil {
		return nil, err
	}
	d.programs = filepath.Dir(initdb)
	d.quit = syscall.SIGINT // SIGTERM would wait for the clients
	host, port, _ := net.SplitHostPort(d.Address)
	args := append([]string{"-D", d.data(), "-h", host, "-p", port, "-k", d.Dir}, flags...)
	d.command = func() *exec.Cmd {
		return unprivileged(exec.Command(filepath.Join(d.programs, "postgres"), args...), d.Dir)
	}
	return d, nil
}

func (d *Database) data() string { return filepath.Join(d.Dir, "data") }

// runTool runs one of PostgreSQL's programs on the data folder.
func (d *Database) runTool(ctx context.Context, name string, args ...string) error {
	args = append([]string{"-D", d.data(), "--no-sync"}, args...)
	return run(unprivileged(exec.CommandContext(ctx, filepath.Join(d.programs, name), args...), d.Dir))
}

func startPostgres(ctx context.Context, flags ...string) (*Database, error) {
	d, err := newPostgres(flags...)
	if err != nil {
		return nil, err
	}
	passwordFile := filepath.Join(d.Dir, "password")
	err = os.WriteFile(passwordFile, []byte(Password), 0o644) //nolint:gosec // in a private folder, for another user
	if err == nil {
		err = d.runTool(ctx, "initdb", "-U", "dibs", "--pwfile", passwordFile,
			"-A", "scram-sha-256", "-E", "UTF8", "--no-locale")
	}
	return d, d.begin(ctx, err)
}

// Pair is a PostgreSQL primary with a synchronous standby.
type Pair struct{ Primary, Standby *Database }

// StartPair returns once commits wait for the standby.
func StartPair(ctx context.Context) (*Pair, error) {
	// The first keeps the log that a new standby needs, and the second makes it reconnect soon.
	flags := []string{"-c", "wal_keep_size=512MB", "-c", "wal_retrieve_retry_interval=200ms"}
	primary, err := startPostgres(ctx, flags...)
	if err != nil {
		return nil, err
	}
	standby, err := newPostgres(flags...)
	if err != nil {
		primary.Remove()
		return nil, err
	}
	p := &Pair{Primary: primary, Standby: standby}
	if err := p.RebuildStandby(ctx); err != nil {
		p.Remove()
		return nil, err
	}
	return p, nil
}

// URL names both servers.
func (p *Pair) URL() url.URL {
	both := p.Primary.URL
	both.Host += "," + p.Standby.Address
	both.RawQuery = "target_session_attrs=read-write"
	return both
}

// Promote makes the standby a primary that has none. The two change places, and the old primary is left as it is.
func (p *Pair) Promote(ctx context.Context) error {
	p.Primary, p.Standby = p.Standby, p.Primary
	return p.Primary.await(ctx, `SELECT pg_promote()`)
}

// RebuildStandby replaces the standby, which must not be running, with a new copy of a primary that has none.
func (p *Pair) RebuildStandby(ctx context.Context) error {
	standby := p.Standby
	if err := os.RemoveAll(standby.data()); err != nil {
		return err
	}
	err := standby.runTool(ctx, "pg_basebackup", "-d", p.Primary.URL.String(), "-R", "--checkpoint=fast")
	if err != nil {
		return err
	}
	if err := standby.Start(ctx); err != nil {
		return err
	}
	exec := func(statement string) error { return Exec(ctx, p.Primary.URL, statement) }
	return errors.Join(
		exec(`ALTER SYSTEM SET synchronous_standby_names = '*'`),
		exec(`SELECT pg_reload_conf()`),
		p.Primary.await(ctx, `SELECT EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync')`),
		exec(`SELECT pg_logical_emit_message(true, 'rig', '')`), // its commit waits for all the earlier ones
	)
}

// Remove kills both servers, also frozen ones, and deletes their files.
func (p *Pair) Remove() {
	for _, d := range []*Database{p.Primary, p.Standby} {
		if d.Process != nil {
			d.Kill()
		}
		_ = os.RemoveAll(d.Dir)
	}
}

// await repeats a query until it gives true.
func (d *Database) await(ctx context.Context, query string) error {
	db, err := OpenSQL(d.URL)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for ; ; time.Sleep(20 * time.Millisecond) {
		var holds bool
		if err := db.QueryRowContext(ctx, query).Scan(&holds); err != nil {
			return fmt.Errorf("%s: %w", query, err)
		}
		if holds {
			return nil
		}
	}
}
