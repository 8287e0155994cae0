package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"dibs/internal/engine/commit"
	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

// SQLite has one writer, so a long transaction would hold up every sale. A long batch is therefore decided on a
// snapshot, while its sale is locked in memory, and stored through a redo log:
//
//  1. Its rows are recorded in dibs_steps, a chunk in each transaction. A crash now leaves nothing that counts.
//  2. A row in dibs_long_writes commits it.
//  3. The steps are replayed and deleted, a few in each transaction. After a crash that is taken up again.
//
// The last step has the sale and its lanes. Until then, those who read the list that is being written wait.

const (
	// replayTime is about how long one transaction replays steps.
	replayTime = 100 * time.Millisecond
	// readerPause is how often a reader looks whether a list is whole again.
	readerPause = 20 * time.Millisecond
	// finishWait is long enough for the claims that hold a sale's lock to find that its list is half written.
	finishWait = time.Second
)

// list names a sale's rows in a table that long writes change.
type list string

const (
	listUnits  list = "units"
	listRoster list = "roster"
	listLine   list = "line"
)

var stepsTable = sqldb.Table{Name: "dibs_steps", Columns: []string{"sale", "recording"}}

var errBeingWritten = fmt.Errorf("%w: a long list of the sale is being written", sale.ErrBusy)

// transactInSteps is Transact for a long batch on SQLite.
func (st *Store) transactInSteps(
	ctx context.Context, scope commit.Scope, decide func(*sale.Batch),
) (*sale.Batch, error) {
	// This leaves a reading connection to others, and bounds how many long batches are in memory.
	end, err := st.db.BeginLongRead(ctx)
	if err != nil {
		return nil, sale.ErrBusy
	}
	defer end()
	key := scope.Sale.Key
	unlock, err := st.sales.lockAlone(ctx, key)
	if err != nil {
		return nil, err
	}
	defer unlock()
	// An earlier one may have failed a moment ago.
	if err := st.finishLongWrite(ctx, key); err != nil {
		return nil, err
	}
	d := decision{store: st}
	err = st.db.ReaderSnapshot(ctx, func(s *sqldb.Session) error { return d.load(s, scope) })
	if err != nil {
		return nil, err
	}
	if err := d.decide(scope, decide); err != nil {
		return nil, err
	}
	if d.batch.Changes.Lanes == 0 {
		return d.batch, nil
	}
	if len(d.batch.Changes.NewOrders) > 0 {
		return nil, fmt.Errorf("%w: a long write keeps no index of buyers, so it may make no orders", commit.ErrRejected)
	}
	keepStep := func(recording string) error {
		return st.writeFor(ctx, key, func(s *sqldb.Session) error {
			s.Write(stepsTable, sqldb.Row{int64(key), recording})
			return nil
		})
	}
	if err := sqldb.Record(d.write, keepStep); err != nil {
		return nil, err
	}
	err = st.writeFor(ctx, key, func(s *sqldb.Session) error {
		const insert = `INSERT INTO dibs_long_writes (sale, list) VALUES (?, ?)`
		return s.Exec(insert, int64(key), string(listOf(&d.batch.Changes)))
	})
	if err != nil {
		return nil, err
	}
	if err := st.finishLongWrite(ctx, key); err != nil {
		return nil, fmt.Errorf("%w: %s", errUnfinished, err.Error())
	}
	return d.batch, nil
}

// errUnfinished hides its cause from errors.Is, since "busy" would say that nothing was committed.
var errUnfinished = errors.New("a long write was committed, and is yet to be finished")

func listOf(changes *sale.Changes) list {
	switch {
	case len(changes.DrawEntries) > 0:
		return listLine
	case len(changes.Members) > 0:
		return listRoster
	default:
		return listUnits
	}
}

// FinishLongWrites completes or undoes the long writes that a crash or a failure cut short.
func (st *Store) FinishLongWrites(ctx context.Context) error {
	if st.Shared() {
		return nil
	}
	const query = `SELECT sale FROM dibs_steps UNION SELECT sale FROM dibs_long_writes`
	keys, err := sqldb.Column[sale.Key](st.db.Reader(ctx), query)
	if err != nil {
		return err
	}
	for _, key := range keys {
		waiting, cancel := context.WithTimeout(ctx, finishWait)
		unlock, err := st.sales.lockAlone(waiting, key)
		cancel()
		if err != nil {
			continue // It is still under way.
		}
		err = st.finishLongWrite(ctx, key)
		unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

// dropSteps is for an erasure, since an upload that was cut short has left names in its steps.
func (st *Store) dropSteps(ctx context.Context, key sale.Key) error {
	if st.Shared() {
		return nil
	}
	unlock, err := st.sales.lockAlone(ctx, key)
	if err != nil {
		return err
	}
	defer unlock()
	return st.finishLongWrite(ctx, key)
}

// finishLongWrite replays a sale's steps if they were committed, and otherwise drops them. The sale must be locked.
func (st *Store) finishLongWrite(ctx context.Context, key sale.Key) error {
	more := true
	for more {
		err := st.writeFor(ctx, key, func(s *sqldb.Session) (err error) {
			more, err = takeSomeSteps(s, key)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func takeSomeSteps(s *sqldb.Session, key sale.Key) (more bool, err error) {
	committed, err := listBeingWritten(s, key)
	if err != nil {
		return false, err
	}
	began := time.Now()
	for {
		var step int64
		var recording []byte
		const next = `SELECT step, recording FROM dibs_steps WHERE sale = ? ORDER BY step LIMIT 1`
		if err := s.Each(sqldb.ScanInto(&step, &recording), next, int64(key)); err != nil {
			return false, err
		}
		if step == 0 {
			return false, s.Exec(`DELETE FROM dibs_long_writes WHERE sale = ?`, int64(key))
		}
		// Time is looked at only when a step remains, so that the last one and the end share a transaction.
		if time.Since(began) > replayTime {
			return true, nil
		}
		if committed != "" {
			if err := s.Replay(recording); err != nil {
				return false, err
			}
		}
		if err := s.Exec(`DELETE FROM dibs_steps WHERE step = ?`, step); err != nil {
			return false, err
		}
	}
}

// listBeingWritten returns the list of a sale that is half written, or "".
func listBeingWritten(s *sqldb.Session, key sale.Key) (written list, err error) {
	if s.Shared() {
		return "", nil
	}
	err = s.Each(sqldb.ScanInto(&written), `SELECT list FROM dibs_long_writes WHERE sale = ?`, int64(key))
	return written, err
}

// checkWhole refuses to go on while any list of a sale is half written.
func checkWhole(s *sqldb.Session, key sale.Key) error {
	written, err := listBeingWritten(s, key)
	if written != "" {
		return errBeingWritten
	}
	return err
}

// readWhole reads from one of a sale's lists, once that is not half written.
func readWhole[T any](
	ctx context.Context, st *Store, key sale.Key, wanted list, read func(*sqldb.Session) (T, error),
) (result T, err error) {
	if st.Shared() {
		return read(st.db.Reader(ctx))
	}
	err = st.snapshotWhenWhole(ctx, func(s *sqldb.Session) error {
		written, err := listBeingWritten(s, key)
		if err != nil {
			return err
		}
		if written == wanted {
			return errBeingWritten
		}
		result, err = read(s)
		return err
	})
	return result, err
}

// snapshotWhenWhole runs reads that see one moment, and again for as long as they return errBeingWritten.
func (st *Store) snapshotWhenWhole(ctx context.Context, run func(*sqldb.Session) error) error {
	for {
		err := st.db.ReaderSnapshot(ctx, run)
		if !errors.Is(err, errBeingWritten) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(readerPause):
		}
	}
}
