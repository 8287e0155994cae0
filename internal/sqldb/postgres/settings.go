package postgres

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"dibs/internal/sqldb"
)

// setting is a server's parameter, with SQL for its value.
type setting struct{ name, value string }

// role is how the connections of one pool are set up.
type role struct {
	begin    string
	settings []setting
	// directSettings are left out behind a pooler, where the server's session and socket are not the node's.
	directSettings []setting
}

// onIndexes keeps plans on indexes, however stale the statistics are.
var onIndexes = []setting{
	{"enable_seqscan", `'off'`},
	{"enable_bitmapscan", `'off'`},
	{"enable_sort", `'off'`},
	{"jit", `'off'`},
	{"plan_cache_mode", `'force_generic_plan'`},
}

// durableCommits is "on", or the one value that is stricter. With remote_write a standby has not synced its disk.
var durableCommits = setting{
	"synchronous_commit",
	`CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END`,
}

// named is not sent with the greeting, because PgBouncer would leave it to the next client that has no name.
var named = setting{"application_name", `COALESCE(NULLIF(current_setting('application_name'), ''), 'dibs')`}

var (
	writing = role{
		begin: `BEGIN ISOLATION LEVEL READ COMMITTED`,
		settings: append([]setting{
			durableCommits,
			{"client_min_messages", `'warning'`}, // only a warning tells of a commit that stopped waiting
			{"lock_timeout", duration(sqldb.LockWait)},
			{"idle_in_transaction_session_timeout", duration(sqldb.FrozenWait)},
		}, onIndexes...),
		// A node that vanishes halfway through sending is not idle, so the server needs these to free its locks.
		directSettings: []setting{
			named,
			{"tcp_user_timeout", duration(sqldb.FrozenWait)},
			{"tcp_keepalives_idle", duration(sqldb.FrozenWait - 2*time.Second)},
			{"tcp_keepalives_interval", duration(time.Second)},
		},
	}
	reading = role{
		begin: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`,
		settings: append([]setting{
			{"idle_in_transaction_session_timeout", duration(time.Minute)},
			{"statement_timeout", duration(time.Minute)},
		}, onIndexes...),
		directSettings: []setting{named},
	}
	migrating = role{
		settings: []setting{
			durableCommits,
			{"lock_timeout", duration(sqldb.MigrationWait)},
			{"statement_timeout", duration(0)},
			{"idle_in_transaction_session_timeout", duration(0)},
		},
	}
)

func duration(d time.Duration) string { return fmt.Sprintf(`'%dms'`, d.Milliseconds()) }

// forSession returns a statement that sets up a connection for good.
func (r role) forSession() string {
	return setConfig(slices.Concat(r.settings, r.directSettings), false)
}

// forTransaction returns a statement whose settings end with the transaction.
func (r role) forTransaction() string { return setConfig(r.settings, true) }

func setConfig(settings []setting, local bool) string {
	calls := make([]string, len(settings))
	for i, s := range settings {
		calls[i] = fmt.Sprintf(`set_config('%s', %s, %t)`, s.name, s.value, local)
	}
	return `SELECT ` + strings.Join(calls, ", ")
}
