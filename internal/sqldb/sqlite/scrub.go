package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"dibs/internal/sqldb"
)

const (
	// stepPages is about how far one step of a sweep advances.
	stepPages = 512
	// maxBacklog is how many frames a long read may keep in the log before a sweep gives up.
	// The checkpoint that copies them will hold the writer up.
	maxBacklog = 16_000
	// A scrub tries to empty the log so often, with a pause in which others write.
	emptyLogTries = 20
	emptyLogPause = 150 * time.Millisecond
)

// Scrub implements sqldb.Files. SQLite leaves old copies of rows in free pages and in the unused parts of others.
// VACUUM would drop them, but keeps the only writer for as long as it takes to rewrite the whole file.
func (f *files) Scrub(ctx context.Context) error {
	if f.checkpointer == nil {
		return errors.New("the ledger is open only for reading")
	}
	select {
	case f.scrubbing <- struct{}{}:
		defer func() { <-f.scrubbing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := f.sweepAll(ctx); err != nil {
		return f.note(err)
	}
	return f.note(f.emptyLog(ctx))
}

func (f *files) sweepAll(ctx context.Context) error {
	s := newSweep(f)
	defer s.close()
	for !s.done {
		if err := s.step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// withWriter keeps everybody else from writing while it runs.
func (f *files) withWriter(ctx context.Context, run func(*sql.Conn) error) error {
	conn, err := f.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if damage := f.Damage(); damage != nil {
		return damage
	}
	return run(conn)
}

// emptyLog drops the old pages that the log still has. Until a backup or another long read ends, they must stay.
func (f *files) emptyLog(ctx context.Context) error {
	for range emptyLogTries {
		var log logState
		err := f.withWriter(ctx, func(*sql.Conn) (err error) {
			log, err = f.checkpointer.run(truncate)
			return err
		})
		if err != nil || !log.busy {
			return err
		}
		time.Sleep(emptyLogPause)
	}
	return sqldb.ErrStillRead
}

// sweep zeroes the unused bytes of every page, in the order of their numbers, while others write between its steps.
//
// When SQLite splits a page it may renumber its neighbours, and so move leftovers to where the sweep has been.
// Each step therefore cleans again whatever was written there since the last, which the log tells.
type sweep struct {
	files *files
	// After each step, the pages before next are clean.
	next pageNumber
	done bool
	// logged is where the log ended after the last step.
	logged logPosition
	// pin is a read that stays open between steps, so that SQLite overwrites no frame after that position.
	pin    *sql.Tx
	reader *sql.DB
}

func newSweep(f *files) *sweep {
	return &sweep{files: f, next: 1, reader: connect(f.at.main, readSettings())}
}

func (s *sweep) close() {
	s.unpin()
	_ = s.reader.Close()
}

func (s *sweep) step(ctx context.Context) error {
	return s.files.withWriter(ctx, func(conn *sql.Conn) error {
		tx, err := conn.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		if err := s.cleanSome(tx); err != nil {
			return err
		}
		if err := tx.Commit(); err != nil {
			return err
		}
		return s.checkpointAndPin(ctx)
	})
}

func (s *sweep) cleanSome(tx *sql.Tx) error {
	p, err := openPages(tx)
	if err != nil {
		return err
	}
	written, err := pagesLoggedSince(s.files.at.log, s.logged, p.size)
	if err != nil {
		return err
	}
	first, last := s.next, min(s.next+stepPages-1, p.last)
	free, err := p.findFree(func(n pageNumber) bool { return n <= last && (n >= first || written[n]) })
	if err != nil {
		return err
	}
	for number := range written {
		if number >= first {
			continue
		}
		if err := p.clean(number, free); err != nil {
			return err
		}
	}
	// Long rows, such as pictures, make a step end sooner.
	for limit := p.reads + stepPages; s.next <= last && p.reads < limit; s.next++ {
		if err := p.clean(s.next, free); err != nil {
			return err
		}
	}
	s.done = s.next > p.last
	return nil
}

// checkpointAndPin keeps the log short, and notes where it ends.
func (s *sweep) checkpointAndPin(ctx context.Context) error {
	s.unpin()
	log, err := s.files.checkpointer.run(passive)
	if err != nil {
		return err
	}
	if log.frames-log.copied > maxBacklog {
		return sqldb.ErrStillRead
	}
	salt, err := readLogSalt(s.files.at.log)
	if err != nil {
		return err
	}
	// While another program checkpoints, the count is -1, and the next step reads the whole log.
	s.logged = logPosition{salt: salt, frames: max(log.frames, 0)}
	if s.pin, err = s.reader.BeginTx(ctx, nil); err != nil {
		return err
	}
	return s.pin.QueryRowContext(ctx, `SELECT COUNT(*) FROM dibs_ledger`).Scan(new(int))
}

func (s *sweep) unpin() {
	if s.pin != nil {
		_ = s.pin.Rollback()
		s.pin = nil
	}
}
