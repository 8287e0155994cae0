package sqldb

import "context"

// Pool is a bounded set of connections. Statements' parameters are question marks.
type Pool interface {
	// Read runs queries one after another outside a transaction, in as few round trips as it can.
	Read(ctx context.Context, queries []Query) error
	// Begin takes a connection for a transaction, which ctx bounds.
	Begin(ctx context.Context) (Tx, error)
	// Size is the most connections that the pool opens.
	Size() int
	// Disconnect closes the connections, on a server also those that are in use. Later work opens new ones.
	Disconnect()
	Close() error
}

// Tx is a transaction. Its methods first store the rows that they are given, in
// bulk, so that a database can send both in one round trip. No row comes twice.
type Tx interface {
	Read(first []Write, queries []Query) error
	Exec(first []Write, statement string, args []any) error
	Write(writes []Write) error
	Commit(first []Write) error
	// Rollback gives the connection back. After Commit it does nothing.
	Rollback()
}
