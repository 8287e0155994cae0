package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"sync"
)

// checkpointer copies the log's pages into the main file, on a connection of its own. That stays open to the end,
// which also keeps SQLite from deleting the log whenever the pools happen to have no connection.
type checkpointer struct {
	db *sql.DB

	mu   sync.Mutex
	conn *sql.Conn
}

type checkpointMode string

const (
	// passive copies what it can, and holds nobody up.
	passive checkpointMode = "PASSIVE"
	// truncate waits a moment for readers, while nobody can write, and then empties the log.
	truncate checkpointMode = "TRUNCATE"
)

// logState is what a checkpoint left. A frame is one page in the log.
type logState struct {
	busy           bool
	frames, copied int64
}

func openCheckpointer(path string) (*checkpointer, error) {
	db := connect(path, url.Values{"mode": {"rw"}, "_pragma": {"busy_timeout(5000)", "synchronous(FULL)", "fullfsync(1)"}})
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	c := &checkpointer{db: db, conn: conn}
	// The read opens the log.
	_, err = conn.ExecContext(context.Background(), `SELECT 1 FROM sqlite_schema LIMIT 1; PRAGMA busy_timeout = 100`)
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

// run cannot be cancelled, because the driver gives up a connection that was interrupted.
func (c *checkpointer) run(mode checkpointMode) (log logState, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	row := c.conn.QueryRowContext(context.Background(), `PRAGMA wal_checkpoint(`+string(mode)+`)`)
	err = row.Scan(&log.busy, &log.frames, &log.copied)
	return log, err
}

func (c *checkpointer) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.conn.Close() // It only fails if it is closed already.
	return c.db.Close()
}
