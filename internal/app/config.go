// Package app configures a node and wires its parts. It is the only place that picks a back end.
package app

import (
	"log/slog"
	"runtime/debug"
	"time"
)

// Storage says where the ledger is. Its tags are those of the command line.
type Storage struct {
	Data string `default:"./dibs-data" placeholder:"DIR" help:"Folder for the ledger and generated secrets (default: ${default})."`
	DB   string `name:"db" placeholder:"URL" help:"A postgres:// or mysql:// address of the ledger, instead of SQLite in --data. It holds a password, so prefer the variable."`
}

// Config describes a node.
type Config struct {
	Listen string `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Address to serve on (default: ${default})."`
	Storage
	DBConnections int `name:"db-connections" default:"20" help:"The most connections that this node opens to --db."`
	Secrets
	Access

	Log *slog.Logger `kong:"-"`
	// Clock stands in for this machine's clock, and LedgerClock for the database's.
	Clock, LedgerClock func() time.Time `kong:"-"`
	// RequestTimeout replaces the time that a client has to send a request.
	RequestTimeout time.Duration `kong:"-"`
	// Tick replaces the time between looks for lapsed holds and for events to send.
	Tick time.Duration `kong:"-"`
}

// Version is the version that Go stamped into the binary.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
