package rig

import (
	"context"
	"database/sql"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	_ "github.com/go-sql-driver/mysql" // the driver that waits for the server
)

// Database is a SQL server with an account that may do anything.
type Database struct {
	*Process
	// Driver and DSN are for database/sql.
	Driver, DSN string
}

// MariaDB starts a server in dir, with every setting at its default.
func MariaDB(ctx context.Context, dir string) (*Database, error) {
	install, err := Find("mariadb-install-db", "mariadb-server")
	if err != nil {
		return nil, err
	}
	server, err := Find("mariadbd", "mariadb-server", "/usr/sbin")
	if err != nil {
		return nil, err
	}
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	if err := run(exec.CommandContext(ctx, install, append(common, "--auth-root-authentication-method=normal")...)); err != nil {
		return nil, err
	}
	db := &Database{Driver: "mysql", DSN: "root@tcp(" + address + ")/test?interpolateParams=true"}
	cmd := exec.Command(server, append(common, "--bind-address="+host, "--port="+port, "--socket="+filepath.Join(dir, "socket"))...)
	db.Process, err = Start(ctx, cmd, filepath.Join(dir, "log"), db.ping)
	return db, err
}

func (d *Database) ping(ctx context.Context) error {
	db, err := sql.Open(d.Driver, d.DSN)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	return db.PingContext(ctx)
}
