package mysql

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/go-sql-driver/mysql"

	"dibs/internal/sqldb"
)

// packetSize is about how much is sent at once, well under any server's max_allowed_packet.
const packetSize = 1 << 20

// queriesAtOnce is enough for a lane, its stock and a batch's orders. So many lookups are about a packet.
const queriesAtOnce = 3

type dialect struct{}

func (dialect) QueriesAtOnce() int { return queriesAtOnce }

func (dialect) Find(lookup sqldb.Lookup) (string, []any) {
	where, args := lookup.Where()
	return lookup.Table + " FORCE INDEX (" + lookup.Index + ")" + where, args
}

// Write sends a statement for each table, and all of them in one packet if they fit.
func (dialect) Write(ctx context.Context, tx *sql.Tx, writes []sqldb.Write) error {
	return write(ctx, tx, writes)
}

// WriteAndCommit ends the last packet with COMMIT. The server stops at the first statement that fails.
func (dialect) WriteAndCommit(ctx context.Context, tx *sql.Tx, writes []sqldb.Write) error {
	if len(writes) > 0 {
		if err := write(ctx, tx, writes, commit); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// write sends the rows, and then some last statements.
func write(ctx context.Context, tx *sql.Tx, writes []sqldb.Write, last ...string) error {
	var p packet
	for _, w := range writes {
		rows := w.Rows
		for len(rows) > 0 {
			rows = p.add(w.Table, rows)
			if !p.full() {
				continue
			}
			if err := p.send(ctx, tx); err != nil {
				return err
			}
		}
	}
	p.statements = append(p.statements, last...)
	return p.send(ctx, tx)
}

// packet is statements that are sent in one round trip.
type packet struct {
	statements []string
	args       []any
	size       int
}

func (p *packet) full() bool { return p.size >= packetSize }

// add inserts as many of the rows as fit, and returns the rest.
func (p *packet) add(table sqldb.Table, rows []sqldb.Row) (rest []sqldb.Row) {
	count := 0
	for count < len(rows) && !p.full() {
		p.args = append(p.args, rows[count]...)
		p.size += sizeOf(rows[count])
		count++
	}
	p.statements = append(p.statements, insert(table, count))
	return rows[count:]
}

// send runs the statements, if there are any, and empties the packet.
func (p *packet) send(ctx context.Context, tx *sql.Tx) error {
	if len(p.statements) == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, strings.Join(p.statements, "; "), p.args...)
	*p = packet{}
	return err
}

// sizeOf estimates the bytes that a row takes in a statement.
func sizeOf(row sqldb.Row) (size int) {
	for _, value := range row {
		text, _ := value.(string)
		size += len(text) + 20
	}
	return size
}

func insert(table sqldb.Table, rows int) string {
	statement := table.Insert() + sqldb.Values(len(table.Columns), rows)
	if len(table.Updates) == 0 {
		return statement
	}
	sets := make([]string, len(table.Updates))
	for i, column := range table.Updates {
		sets[i] = column + " = VALUES(" + column + ")"
	}
	return statement + " ON DUPLICATE KEY UPDATE " + strings.Join(sets, ", ")
}

func (dialect) Classify(err error) sqldb.Fault {
	cause, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return sqldb.FaultOther
	}
	switch class := string(cause.SQLState[:2]); {
	case cause.Number == 1062:
		return sqldb.FaultDuplicate
	case class == "23", class == "22", cause.Number == 3819: // integrity, data that does not fit, and MySQL's CHECK
		return sqldb.FaultConstraint
	case cause.Number == 1213, cause.Number == 1205: // a deadlock, and innodb_lock_wait_timeout
		return sqldb.FaultContention
	default:
		return sqldb.FaultOther
	}
}
