package rig

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // the driver for PostgreSQL
)

// Password is that of a private server's user. It has characters that an address must escape.
const Password = "rig/p@ss:word" //nolint:gosec // it guards nothing

// Database is a SQL server with an account that may do anything.
type Database struct {
	*Service
	// URL is as --db takes it.
	URL url.URL
	// programs is the folder of PostgreSQL's.
	programs string
}

func newDatabase(scheme, name string) (*Database, error) {
	service, err := newService("")
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: scheme, User: url.UserPassword("dibs", Password), Host: service.Address, Path: "/" + name}
	d := &Database{Service: service, URL: address}
	d.ready = func(ctx context.Context) error { return Exec(ctx, d.URL, "SELECT 1") }
	return d, nil
}

func startMariaDB(ctx context.Context, flags ...string) (*Database, error) {
	install, err := Find("mariadb-install-db", "mariadb-server")
	if err != nil {
		return nil, err
	}
	server, err := Find("mariadbd", "mariadb-server", "/usr/sbin")
	if err != nil {
		return nil, err
	}
	d, err := newDatabase("mysql", "dibs")
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(d.Address)
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(d.Dir, "data"), "--tmpdir=" + d.Dir, "--skip-name-resolve"}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	setup := filepath.Join(d.Dir, "setup.sql")
	d.command = func() *exec.Cmd {
		return exec.Command(server, slices.Concat(common, flags, []string{
			"--bind-address=" + host, "--port=" + port, "--socket=" + filepath.Join(d.Dir, "socket"), "--init-file=" + setup,
		})...)
	}
	err = os.WriteFile(setup, []byte("CREATE DATABASE IF NOT EXISTS dibs;\nGRANT ALL ON *.* TO dibs IDENTIFIED BY '"+Password+"';\n"), 0o600)
	if err == nil {
		err = run(exec.CommandContext(ctx, install, append(common, "--skip-test-db")...))
	}
	return d, d.begin(ctx, err)
}

// OpenSQL connects to the database at an address that --db would take.
func OpenSQL(address url.URL) (*sql.DB, error) {
	if address.Scheme != "mysql" {
		return sql.Open("pgx", address.String())
	}
	config := mysql.NewConfig()
	config.Net = "tcp"
	config.Addr = address.Host
	config.DBName = address.Path[1:]
	config.InterpolateParams = true
	config.Logger = &mysql.NopLogger{}
	config.User = address.User.Username()
	config.Passwd, _ = address.User.Password()
	connector, err := mysql.NewConnector(config)
	return sql.OpenDB(connector), err
}

// Exec runs one statement on a connection of its own.
func Exec(ctx context.Context, address url.URL, statement string) error {
	db, err := OpenSQL(address)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, statement)
	return errors.Join(err, db.Close())
}
