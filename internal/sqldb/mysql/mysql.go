// Package mysql opens a ledger on a MySQL or MariaDB server.
package mysql

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"database/sql/driver"
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"

	"dibs/internal/sqldb"
)

//go:embed migrations/*.sql
var migrations embed.FS

// isReplica reads read_only as text, since servers give it as a number or as a word.
const isReplica = `(CONCAT(@@read_only) NOT IN ('0', 'OFF') OR @@innodb_read_only)`

// role is how the connections of one pool are set up.
type role struct {
	isolation, settings string
	// patience bounds the wait for any answer. The driver cannot cancel a COMMIT.
	patience time.Duration
	// onlyTransactions says that no statement runs outside one.
	onlyTransactions bool
}

var (
	// MySQL has no limit for an idle transaction alone, so it closes any idle writer.
	writing = role{"READ COMMITTED", fmt.Sprintf(`innodb_lock_wait_timeout = %.0f, wait_timeout = %.0[2]f, net_read_timeout = %.0[2]f, net_write_timeout = %.0[2]f`,
		sqldb.LockWait.Seconds(), sqldb.FrozenWait.Seconds()), 15 * time.Second, true}
	reading   = role{"REPEATABLE READ", `wait_timeout = 120`, time.Minute, false}
	watching  = role{reading.isolation, reading.settings, sqldb.ConnectWait, false}
	migrating = role{"READ COMMITTED", `wait_timeout = 3600`, 0, false}
)

// Open opens the ledger in a database. Unless it is read-only, it is created and migrated as needed.
func Open(ctx context.Context, address *url.URL, opts sqldb.Options) (*sqldb.DB, error) {
	config, err := configure(address)
	if err != nil {
		return nil, err
	}
	connect := func(r role) *sql.DB {
		own := config.Clone()
		own.ReadTimeout, own.WriteTimeout = r.patience, r.patience
		return sql.OpenDB(connector{own, r})
	}
	setup := connect(migrating)
	if err := check(ctx, setup, opts); err != nil {
		return nil, errors.Join(explain(err), setup.Close())
	}
	steps := sqldb.Migrations{Dialect: goose.DialectMySQL, Files: migrations, Lock: `SELECT GET_LOCK(CONCAT('dibs.', LEFT(DATABASE(), 50)), 300)`}
	if err := steps.Run(ctx, setup, opts.ReadOnly); err != nil {
		return nil, explain(err)
	}
	writers, readers := opts.Shares()
	return sqldb.New(sqldb.Backend{
		Writer:  sqldb.NewPool(connect(writing), writers, sqldb.FrozenWait-2*time.Second),
		Reader:  sqldb.NewPool(connect(reading), readers, time.Minute),
		Watcher: sqldb.NewPool(connect(watching), sqldb.Watchers, time.Minute),
		Dialect: dialect{}, Shared: true, QueriesAtOnce: queriesAtOnce, Clock: opts.Clock,
		Now: `IF(` + isReplica + `, NULL, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)))`,
	}), nil
}

func configure(address *url.URL) (*mysql.Config, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "3306"))
	config.User, config.DBName = address.User.Username(), strings.Trim(address.Path, "/")
	config.Passwd, _ = address.User.Password()
	config.Timeout, config.TLSConfig, config.Logger = sqldb.ConnectWait, "preferred", &mysql.NopLogger{}
	// The first two save round trips. The third drops a connection to a primary that has become a replica.
	config.InterpolateParams, config.MultiStatements, config.RejectReadOnly = true, true, true
	for name, values := range address.Query() {
		switch value := values[0]; {
		case name == "tls" && slices.Contains([]string{"true", "false", "skip-verify", "preferred"}, value):
			config.TLSConfig = value
		case name == "tls-ca":
			pem, err := os.ReadFile(value) //nolint:gosec // the operator's own path
			config.TLS = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: address.Hostname()}
			if err != nil || !config.TLS.RootCAs.AppendCertsFromPEM(pem) {
				return nil, errors.New("tls-ca in --db must be the path of a readable PEM certificate")
			}
		default:
			return nil, errors.New("the options after the ? in --db are tls (true, false, skip-verify or preferred) and tls-ca; remove any other")
		}
	}
	return config, config.Apply(mysql.Charset("utf8mb4", ""))
}

// check refuses a server that cannot keep a ledger, and warns of one that may lose it.
func check(ctx context.Context, db *sql.DB, opts sqldb.Options) error {
	var version, binlogFormat string
	var readOnly, binlog bool
	var flush, syncBinlog int64
	err := db.QueryRowContext(ctx, `SELECT VERSION(), `+isReplica+`, @@innodb_flush_log_at_trx_commit, @@log_bin, @@sync_binlog, @@binlog_format`).
		Scan(&version, &readOnly, &flush, &binlog, &syncBinlog, &binlogFormat)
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
	warn(opts.Log, flush != 1 && flush != 3, "innodb_flush_log_at_trx_commit")
	warn(opts.Log, binlog && syncBinlog != 1, "sync_binlog")
	return nil
}

func warn(log *slog.Logger, unsafe bool, setting string) {
	if unsafe {
		sqldb.WarnNotDurable(log, setting, "1")
	}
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
		return sqldb.TooOld(product, fmt.Sprintf("%d.%d.%d", got[0], got[1], got[2]), fmt.Sprintf("%d.%d.%d", least[0], least[1], least[2]))
	}
	return nil
}

// explain words a failure to start as one line.
func explain(err error) error {
	if cause, ok := errors.AsType[*mysql.MySQLError](err); ok {
		switch cause.Number {
		case 1045, 1698:
			return sqldb.ErrPassword
		case 1044, 1049:
			return sqldb.ErrNoDatabase
		case 1142:
			return fmt.Errorf("%s; grant this user all privileges on the database", cause.Message)
		}
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return sqldb.Unreachable(cause.Err)
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) {
		return sqldb.Unreachable(errors.New("it does not answer as MySQL does"))
	}
	return err
}
