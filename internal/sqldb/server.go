package sqldb

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// What PostgreSQL and MySQL have in common.
const (
	// LockWait and FrozenWait together bound how long a frozen node stalls the others:
	// its connections stop waiting for locks after the one, and lose those that they hold after the other.
	// PostgreSQL may wait twice for one row, so LockWait is under half of FrozenWait.
	LockWait   = 2 * time.Second
	FrozenWait = 5 * time.Second
	// ConnectWait bounds making one connection.
	ConnectWait = 5 * time.Second

	// MinConnections is the fewest that a node can work with.
	MinConnections = 6
	// Watchers is how many of them are for Backend.Watcher.
	Watchers = 2
)

// Shares divides the connections that are left between writing and reading.
func (o Options) Shares() (writers, readers int) {
	left := max(o.Connections, MinConnections) - Watchers
	readers = max(2, left/3)
	return left - readers, readers
}

// libpqHosts finds a list of hosts, or the escaped folder of a Unix socket, which package url cannot read.
var libpqHosts = regexp.MustCompile(`^(postgres(?:ql)?://(?:[^/?#]*@)?)(%2[Ff][^/?#@]*|[^/?#@]*,[^/?#@]*)([/?].*)?$`)

// ParseURL reads a database server's address. Its errors never repeat it, because of the password.
func ParseURL(address string) (*url.URL, error) {
	u, err := parseWithHosts(address)
	if err != nil || !strings.Contains(address, "://") || u.Opaque != "" || passwordCutShort(u) {
		return nil, errors.New("--db must look like postgres://user:password@host:5432/name " +
			"or mysql://user:password@host:3306/name, " +
			"with any / ? # or % in the password written as %2F %3F %23 or %25")
	}
	namedByOption := u.Query().Has("dbname") || u.Query().Has("service")
	if strings.Trim(u.Path, "/") == "" && !namedByOption {
		return nil, errors.New("--db names no database; end it with /name")
	}
	if u.Path == "" {
		u.Path = "/" // with neither a host nor a path, it would be written without its slashes
	}
	return u, nil
}

func parseWithHosts(address string) (*url.URL, error) {
	parts := libpqHosts.FindStringSubmatch(address)
	if parts == nil {
		return url.Parse(address)
	}
	before, hosts, after := parts[1], parts[2], parts[3]
	u, err := url.Parse(before + "host" + after)
	if err != nil {
		return nil, err
	}
	u.Host, err = url.PathUnescape(hosts)
	return u, err
}

// passwordCutShort reports whether an unescaped #, / or ? has pushed the rest of a password into a later part.
func passwordCutShort(u *url.URL) bool {
	inQuery := u.User == nil && strings.Contains(u.RawQuery, "@")
	return u.Fragment != "" || strings.Contains(u.Path, "@") || inQuery
}

// Why a server cannot be used.
var (
	ErrPassword   = errors.New("the server refuses the user or password; correct them in --db")
	ErrNoDatabase = errors.New("there is no such database, or this user may not use it; " +
		"create it, or correct its name in --db")
	ErrReplica = errors.New("the server is read-only; point --db at the primary")
)

// TooOld refuses a server's version.
func TooOld(product, version, least string) error {
	return fmt.Errorf("%s %s is too old; use %s or later", product, version, least)
}

// Unreachable words a failure to connect.
func Unreachable(cause error) error {
	return fmt.Errorf("the server cannot be reached (%w); check that it runs, and its host and port in --db", cause)
}

// WarnNotDurable logs a setting of the server's that no connection can override.
func WarnNotDurable(log *slog.Logger, setting, safe string) {
	log.Warn("a crash of the database can lose orders that were announced; set " + setting + " to " + safe)
}
