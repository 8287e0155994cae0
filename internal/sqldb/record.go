package sqldb

import (
	"bytes"
	"errors"

	"github.com/segmentio/encoding/json"
)

// Record runs a function that only writes rows, and sends nothing to the database.
// It hands each chunk of rows to keep, as JSON that Session.Replay takes.
func Record(write func(*Session) error, keep func(recording string) error) error {
	s := &Session{tx: recorder{keep}}
	if err := write(s); err != nil {
		return err
	}
	return s.tx.Commit(s.takePending())
}

type recorder struct{ keep func(string) error }

var errOnlyRows = errors.New("only the writing of rows can be recorded")

func (recorder) Read([]Write, []Query) error       { return errOnlyRows }
func (recorder) Exec([]Write, string, []any) error { return errOnlyRows }
func (recorder) Rollback()                         {}
func (r recorder) Commit(first []Write) error      { return r.Write(first) }

func (r recorder) Write(writes []Write) error {
	recording, err := json.Marshal(writes)
	if err != nil {
		return err
	}
	return r.keep(string(recording))
}

// Replay writes the rows of a recording.
func (s *Session) Replay(recording []byte) error {
	var writes []Write
	decoder := json.NewDecoder(bytes.NewReader(recording))
	decoder.UseNumber() // A float would round large keys.
	if err := decoder.Decode(&writes); err != nil {
		return err
	}
	for _, w := range writes {
		for _, row := range w.Rows {
			if err := restoreIntegers(row); err != nil {
				return err
			}
		}
	}
	return s.tx.Write(append(s.takePending(), writes...))
}

func restoreIntegers(row Row) error {
	for i, value := range row {
		if number, ok := value.(json.Number); ok {
			integer, err := number.Int64()
			if err != nil {
				return err
			}
			row[i] = integer
		}
	}
	return nil
}
