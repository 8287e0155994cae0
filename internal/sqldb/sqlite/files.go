package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"dibs/internal/sqldb"
)

const (
	// watchInterval is how often the files are looked at.
	watchInterval = time.Second
	// idleCommits in an interval still count as idle, since background work commits now and then.
	idleCommits = 2
)

// files implements sqldb.Files. While a node runs, it watches them and checkpoints the log when there is time.
type files struct {
	at     paths
	writer *sql.DB
	damage atomic.Pointer[error]
	// commits counts those since the last look.
	commits atomic.Int64
	// scrubbing is a semaphore for one scrub at a time.
	scrubbing chan struct{}

	// These are unset in a ledger that is only read.
	checkpointer *checkpointer
	opened       openedFiles
	stop         context.CancelFunc
	watching     sync.WaitGroup
}

func newFiles(at paths, writer *sql.DB) *files {
	return &files{at: at, writer: writer, scrubbing: make(chan struct{}, 1)}
}

// Damage implements sqldb.Files.
func (f *files) Damage() error {
	if damage := f.damage.Load(); damage != nil {
		return *damage
	}
	return nil
}

// Check implements sqldb.Files.
func (f *files) Check(ctx context.Context, depth sqldb.Depth) error {
	if damage := f.Damage(); damage != nil {
		return damage
	}
	return f.note(f.at.check(ctx, depth))
}

// Close implements sqldb.Files.
func (f *files) Close() error {
	if f.checkpointer == nil {
		return nil
	}
	f.stop()
	f.watching.Wait()
	return f.checkpointer.close()
}

// note remembers an error for good if it shows damage, and returns it named as such.
func (f *files) note(err error) error {
	if err == nil {
		return nil
	}
	err = asDamage(err)
	if !errors.Is(err, sqldb.ErrDamaged) && !errors.Is(err, sqldb.ErrGone) {
		return err
	}
	damage := err
	isFirst := f.damage.CompareAndSwap(nil, &damage)
	if isFirst && (errors.Is(damage, sqldb.ErrDamaged) || f.logOutlivedItsFile()) {
		f.at.markDamaged(damage)
	}
	return err
}

// logOutlivedItsFile reports whether the next start would apply the log to another file than its own.
func (f *files) logOutlivedItsFile() bool {
	return exists(f.at.main) && f.opened.gone(f.at.main) && !f.opened.gone(f.at.log)
}

// confirmCommit fails if a commit went to files that the next start would not find.
func (f *files) confirmCommit() error {
	f.commits.Add(1)
	return f.note(f.opened.checkInPlace())
}

func (f *files) startWatching() (err error) {
	f.checkpointer, err = openCheckpointer(f.at.main)
	if err != nil {
		return err
	}
	f.opened, err = identify(f.at.main, f.at.log, f.at.index)
	if err != nil {
		return errors.Join(err, f.checkpointer.close())
	}
	content := &contentWatch{at: f.at}
	_ = f.note(content.look()) // Later looks compare with this one.
	var life context.Context
	life, f.stop = context.WithCancel(context.Background()) //nolint:gosec // Close calls it.
	f.watching.Go(func() { f.watch(life, content) })
	return nil
}

func (f *files) watch(life context.Context, content *contentWatch) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-life.Done():
			return
		case <-ticker.C:
		}
		if f.Damage() == nil {
			_ = f.note(cmp.Or(f.opened.checkInPlace(), content.look()))
		}
		// If only the log was deleted, it is still open here, and the checkpoint saves its orders.
		idle := f.commits.Swap(0) <= idleCommits
		if idle && !errors.Is(f.Damage(), sqldb.ErrDamaged) {
			_, err := f.checkpointer.run(passive)
			_ = f.note(err) // After any other failure, such as a full disk, the log keeps its pages.
		}
	}
}
