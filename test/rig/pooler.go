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
)

// Pooler is PgBouncer in transaction mode.
type Pooler struct {
	*Service
	// URL is the server's address by way of the pooler.
	URL  url.URL
	size int
}

// StartPooler shares size connections to a PostgreSQL server.
func StartPooler(ctx context.Context, server url.URL, size int) (*Pooler, error) {
	program, err := Find("pgbouncer", "pgbouncer", "/usr/sbin")
	if err != nil {
		return nil, err
	}
	s, err := newService("")
	if err != nil {
		return nil, err
	}
	p := &Pooler{Service: s, URL: server, size: size}
	p.URL.Host = s.Address
	s.quit = os.Kill // it has nothing to save
	s.command = func() *exec.Cmd { return unprivileged(exec.Command(program, "pgbouncer.ini"), s.Dir) }
	s.ready = func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.Address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	password, _ := server.User.Password()
	users := p.write("users", fmt.Sprintf("%q %q\n", server.User.Username(), password))
	return p, s.begin(ctx, errors.Join(users, p.PointAt(server)))
}

// PointAt names the server that the pooler uses from its next start.
func (p *Pooler) PointAt(server url.URL) error {
	const config = `[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = %d
max_client_conn = 500
server_login_retry = 1
`
	return p.write("pgbouncer.ini", fmt.Sprintf(config, server.Hostname(), server.Port(), p.port(), p.size))
}

func (p *Pooler) write(name, text string) error {
	return os.WriteFile(filepath.Join(p.Dir, name), []byte(text), 0o644) //nolint:gosec // for another user
}
