package sqldb

import (
	"context"
	"errors"
)

// What can be wrong with a database's files. Once either is found, nothing more is written.
var (
	ErrDamaged = errors.New("the ledger's file is damaged")
	ErrGone    = errors.New("a file of the ledger was deleted, moved or replaced")
)

// ErrStillRead says that deleted data must stay in the files until a long read has ended.
var ErrStillRead = errors.New("the old data is still being read")

// Depth says how closely a check looks at the files.
type Depth int

const (
	// EveryPage checks the structure of every page.
	EveryPage Depth = iota
	// EveryIndex also compares each index with its table, which takes several times as long.
	EveryIndex
)

// Files are those of a database that runs in this process. A server looks after its own.
type Files interface {
	// Damage returns the ErrDamaged or ErrGone that has been found so far, or nil. It does no I/O.
	Damage() error
	// Check reads the whole database. It returns ErrDamaged or ErrGone if that is what it finds.
	Check(ctx context.Context, depth Depth) error
	// Scrub clears deleted data out of the files, in short steps. It may return ErrStillRead.
	Scrub(ctx context.Context) error
	Close() error
}

// Files returns the database's files. Those of a server are never found damaged, and cannot be scrubbed.
func (db *DB) Files() Files { return db.backend.files() }

func (b Backend) files() Files {
	if b.Files == nil {
		return serverFiles{}
	}
	return b.Files
}

type serverFiles struct{}

func (serverFiles) Damage() error                      { return nil }
func (serverFiles) Check(context.Context, Depth) error { return nil }
func (serverFiles) Scrub(context.Context) error        { return nil }
func (serverFiles) Close() error                       { return nil }
