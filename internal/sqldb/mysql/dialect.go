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

func (dialect) Bind(query string) string { return query }

func (dialect) Find(lookup sqldb.Lookup) (string, []any) {
	where, args := lookup.Where()
	return lookup.Table + " FORCE INDEX (" + lookup.Index + ")" + where, args
}

// Write sends a statement for each table, and all of them in one packet if they fit.
func (dialect) Write(ctx context.Context, tx *sql.Tx, writes []sqldb.Write) error {
	var statements []string
	var args []any
	size := 0
	for n, w := range writes {
		for rows := w.Rows; len(rows) > 0; {
			count := 0
			for ; count < len(rows) && size < packetSize; count++ {
				args, size = append(args, rows[count]...), size+sizeOf(rows[count])
			}
			statements, rows = append(statements, insert(w.Table, count)), rows[count:]
			if size >= packetSize || n == len(writes)-1 {
				if _, err := tx.ExecContext(ctx, strings.Join(statements, "; "), args...); err != nil {
					return err
				}
				statements, args, size = nil, nil, 0
			}
		}
	}
	return nil
}

func sizeOf(row sqldb.Row) (size int) {
	for _, value := range row {
		text, _ := value.(string)
		size += len(text) + 20
	}
	return size
}

func insert(table sqldb.Table, rows int) string {
	values := sqldb.Placeholders(len(table.Columns))
	statement := table.Insert() + "VALUES " + values + strings.Repeat(", "+values, rows-1)
	separator := " ON DUPLICATE KEY UPDATE "
	for _, column := range table.Updates {
		statement, separator = statement+separator+column+" = VALUES("+column+")", ", "
	}
	return statement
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
