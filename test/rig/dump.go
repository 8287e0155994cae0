package rig

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"os/exec"
)

// Dump copies a server's database with its own tool. Restoring the copy replaces the tables.
func (k Kind) Dump(ctx context.Context, address url.URL) ([]byte, error) {
	cmd, err := k.client(ctx, address, "pg_dump", "mariadb-dump")
	if err != nil {
		return nil, err
	}
	if k == PostgreSQL {
		cmd.Args = append(cmd.Args, "--clean")
	} else {
		cmd.Args = append(cmd.Args, "--single-transaction", "--hex-blob")
	}
	cmd.Stderr = os.Stderr
	return cmd.Output()
}

// Restore puts a database back as Dump found it.
func (k Kind) Restore(ctx context.Context, address url.URL, dump []byte) error {
	cmd, err := k.client(ctx, address, "psql", "mariadb")
	if err != nil {
		return err
	}
	if k == PostgreSQL {
		cmd.Args = append(cmd.Args, "--no-psqlrc", "--set", "ON_ERROR_STOP=1")
	}
	cmd.Stdin = bytes.NewReader(dump)
	return run(cmd)
}

// client returns a command for one of two programs, which connects to an address as --db takes it.
func (k Kind) client(ctx context.Context, address url.URL, forPostgres, forMariaDB string) (*exec.Cmd, error) {
	if k == PostgreSQL {
		program, err := Find(forPostgres, "postgresql", "/usr/lib/postgresql/*/bin")
		return exec.CommandContext(ctx, program, "--dbname", address.String()), err
	}
	program, err := Find(forMariaDB, "mariadb-server")
	password, _ := address.User.Password()
	return exec.CommandContext(ctx, program, "--no-defaults", "--protocol=tcp", "--host="+address.Hostname(),
		"--port="+address.Port(), "--user="+address.User.Username(), "--password="+password, address.Path[1:]), err
}
