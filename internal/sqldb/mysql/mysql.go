// Package mysql opens a ledger on a MySQL or MariaDB server.
package mysql

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"

	"dibs/internal/sqldb"
	"dibs/internal/tlsca"
)

//go:embed migrations/*.sql
var migrations embed.FS

// isReplica reads read_only as text, since servers give it as a number or as a word.
const isReplica = `(CONCAT(@@read_only) NOT IN ('0', 'OFF') OR @@innodb_read_only)`

// Open opens the ledger in a database. Unless it is read-only, it is created and migrated as needed.
func Open(ctx context.Context, address *url.URL, opts sqldb.Options) (*sqldb.DB, error) {
	config, err := configure(address)
	if err != nil {
		return nil, err
	}
	setup := connect(config, migrating, new(sqldb.Sockets))
	if err := check(ctx, setup, opts); err != nil {
		return nil, errors.Join(explain(err), setup.Close())
	}
	steps := sqldb.Migrations{
		Dialect: goose.DialectMySQL,
		Files:   migrations,
		TryLock: `SELECT GET_LOCK(CONCAT('dibs.', LEFT(DATABASE(), 50)), 0)`,
	}
	if err := steps.Run(ctx, setup, opts.ReadOnly); err != nil {
		return nil, explain(err)
	}
	writers, readers := opts.Shares()
	const writerIdle = sqldb.FrozenWait - 2*time.Second // the pool closes an idle writer before the server does
	return sqldb.New(sqldb.Backend{
		Writer:  newPool(config, writing, writers, writerIdle),
		Reader:  newPool(config, reading, readers, time.Minute),
		Watcher: newPool(config, watching, sqldb.Watchers, time.Minute),
		Dialect: dialect{},
		Format:  sqldb.LastMigration(migrations),
		Shared:  true,
		Now:     `IF(` + isReplica + `, NULL, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)))`,
		Clock:   opts.Clock,
	}), nil
}

func configure(address *url.URL) (*mysql.Config, error) {
	config := mysql.NewConfig()
	config.Net = "tcp"
	config.Addr = net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "3306"))
	config.User = address.User.Username()
	config.Passwd, _ = address.User.Password()
	config.DBName = strings.Trim(address.Path, "/")
	config.Timeout = sqldb.ConnectWait
	config.TLSConfig = "preferred"
	config.Logger = &mysql.NopLogger{}
	// These two save round trips.
	config.InterpolateParams = true
	config.MultiStatements = true
	// This drops a connection to a primary that has become a replica.
	config.RejectReadOnly = true
	for name, values := range address.Query() {
		switch value := values[0]; {
		case name == "tls" && slices.Contains([]string{"true", "false", "skip-verify", "preferred"}, value):
			config.TLSConfig = value
		case name == "tls-ca":
			roots, err := tlsca.Load(value)
			if err != nil {
				return nil, errors.New("tls-ca in --db must be the path of a readable PEM certificate")
			}
			config.TLS = &tls.Config{RootCAs: roots, ServerName: address.Hostname()}
		case name == "socket" && value != "":
			config.Net = "unix"
			config.Addr = value
		default:
			return nil, errors.New("the options after the ? in --db are " +
				"tls (true, false, skip-verify or preferred), tls-ca and socket; remove any other")
		}
	}
	if config.Net == "tcp" && address.Hostname() == "" {
		return nil, errors.New("--db names no host; give one, or end it with ?socket=/path/to/mysqld.sock")
	}
	return config, config.Apply(mysql.Charset("utf8mb4", ""))
}

// check refuses a server that cannot keep a ledger, and warns of one that may lose it.
func check(ctx context.Context, db *sql.DB, opts sqldb.Options) error {
	var version, binlogFormat string
	var readOnly, binlog bool
	var flush, syncBinlog int64
	const query = `SELECT VERSION(), ` + isReplica +
		`, @@innodb_flush_log_at_trx_commit, @@log_bin, @@sync_binlog, @@binlog_format`
	err := db.QueryRowContext(ctx, query).Scan(&version, &readOnly, &flush, &binlog, &syncBinlog, &binlogFormat)
	if err != nil {
		return err
	}
	if err := checkVersion(version); err != nil || opts.ReadOnly {
		return err
	}
	switch {
	case readOnly:
		return sqldb.ErrReplica
	case binlog && binlogFormat == "STATEMENT":
		return errors.New("the server's binlog_format is STATEMENT, which forbids READ COMMITTED; set it to ROW")
	}
	if flush != 1 && flush != 3 {
		sqldb.WarnNotDurable(opts.Log, "innodb_flush_log_at_trx_commit", "1")
	}
	if binlog && syncBinlog != 1 {
		sqldb.WarnNotDurable(opts.Log, "sync_binlog", "1")
	}
	return warnOfUnsafeSettings(ctx, db, opts.Log)
}

// warnOfUnsafeSettings looks at those that some servers lack, or give in another form.
func warnOfUnsafeSettings(ctx context.Context, db *sql.DB, log *slog.Logger) error {
	rows, err := db.QueryContext(ctx, `SHOW GLOBAL VARIABLES WHERE Variable_name IN ('innodb_doublewrite', 'wsrep_on')`)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var name, value string
		if err := rows.Scan(&name, &value); err != nil {
			return err
		}
		switch name + "=" + value {
		case "innodb_doublewrite=OFF", "innodb_doublewrite=DETECT_ONLY":
			sqldb.WarnNotDurable(log, name, "ON")
		case "wsrep_on=ON":
			log.Warn("Galera is not supported: its servers share no row locks, so a unit can be sold twice " +
				"unless every node uses the same one; use one primary with replicas")
		}
	}
	return rows.Err()
}

// checkVersion wants a server that enforces CHECK constraints.
func checkVersion(version string) error {
	product, least := "MySQL", []int{8, 0, 16}
	if strings.Contains(version, "MariaDB") {
		product, least = "MariaDB", []int{10, 6, 0}
	}
	got := make([]int, 3)
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &got[0], &got[1], &got[2])
	if slices.Compare(got, least) < 0 {
		return sqldb.TooOld(product, dotted(got), dotted(least))
	}
	return nil
}

func dotted(version []int) string { return fmt.Sprintf("%d.%d.%d", version[0], version[1], version[2]) }

// explain words a failure to start as one line.
func explain(err error) error {
	if cause, ok := errors.AsType[*mysql.MySQLError](err); ok {
		switch cause.Number {
		case 1045, 1698: // access denied
			return sqldb.ErrPassword
		case 1044, 1049: // a forbidden database, and an unknown one
			return sqldb.ErrNoDatabase
		case 1142: // a forbidden statement
			return fmt.Errorf("%s; grant this user all privileges on the database", cause.Message)
		}
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return sqldb.Unreachable(cause.Err)
	}
	brokenConnection := errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn)
	if brokenConnection || errors.Is(err, context.DeadlineExceeded) {
		return sqldb.Unreachable(errors.New("it does not answer as MySQL does"))
	}
	return err
}
