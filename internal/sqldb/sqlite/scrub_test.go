package sqlite

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dibs/internal/sqldb"
)

func need(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// secret is what the deleted rows are made of.
const secret = "\xf0\x9f\xa4\xab"

// littered opens a ledger from which rows were deleted without secure_delete, between others that stay.
// They are of many lengths, so that they leave free pages, free blocks, gaps and the ends of overflow pages.
func littered(t *testing.T, rows int) (*sqldb.DB, *files) {
	path := filepath.Join(t.TempDir(), "ledger.db")
	db, err := Open(t.Context(), path, sqldb.Options{})
	need(t, err)
	need(t, db.Close())
	old := connect(path, url.Values{"_pragma": {"synchronous(OFF)", "cache_size(-65536)"}})
	old.SetMaxOpenConns(1)
	tx, err := old.Begin()
	need(t, err)
	_, err = tx.Exec(`CREATE TABLE litter (name TEXT, body TEXT, doomed INTEGER); CREATE INDEX by_name ON litter (name)`)
	need(t, err)
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // a test
	for n := range rows {
		if n%2 == 0 {
			addRow(t, tx, random, secret, true)
		}
		addRow(t, tx, random, "kept", false)
		if n == rows*3/4 || n == rows-1 {
			_, err = tx.Exec(`DELETE FROM litter WHERE doomed`)
			need(t, err)
		}
	}
	need(t, errors.Join(tx.Commit(), old.Close()))
	db, err = Open(t.Context(), path, sqldb.Options{})
	need(t, err)
	t.Cleanup(func() { need(t, db.Close()) })
	return db, db.Files().(*files)
}

func addRow(t *testing.T, tx *sql.Tx, random *rand.Rand, word string, doomed bool) {
	nameWords, bodyWords := 3+random.IntN(40), random.IntN(50)
	if random.IntN(20) == 0 {
		nameWords, bodyWords = random.IntN(600), random.IntN(4000)
	}
	name := fmt.Sprint(random.Uint32(), strings.Repeat(word, nameWords))
	_, err := tx.Exec(`INSERT INTO litter VALUES (?, ?, ?)`, name, strings.Repeat(word, bodyWords), doomed)
	need(t, err)
}

// leftovers counts the secrets in the files. Reading them drops this process's locks, which no other one needs.
func leftovers(t *testing.T, f *files) (count int) {
	for _, path := range []string{f.at.main, f.at.log} {
		data, err := os.ReadFile(path) //nolint:gosec // a test
		need(t, err)
		count += bytes.Count(data, []byte(secret))
	}
	return count
}

func digest(t *testing.T, db *sqldb.DB) string {
	rows, err := sqldb.Column[string](db.Reader(t.Context()), `SELECT name || body FROM litter ORDER BY rowid`)
	need(t, err)
	return fmt.Sprint(len(rows), sha256.Sum256([]byte(strings.Join(rows, " "))))
}

func TestAScrubLeavesEveryRowAndNothingElse(t *testing.T) {
	db, f := littered(t, 3000)
	before := digest(t, db)
	if leftovers(t, f) == 0 {
		t.Fatal("there is nothing to scrub")
	}
	need(t, f.Scrub(t.Context()))
	need(t, f.Check(t.Context(), sqldb.EveryIndex))
	if left, after := leftovers(t, f), digest(t, db); left > 0 || after != before {
		t.Errorf("%d secrets are left, and the rows went from %s to %s", left, before, after)
	}
}

func TestOthersWriteBetweenTheStepsOfAScrub(t *testing.T) {
	if testing.Short() {
		t.Skip("it has one goroutine, and is slow under the race detector")
	}
	_, f := littered(t, 12_000)
	// The freed pages are at the start of the file, where splits then move leftovers from further on.
	_, err := f.writer.Exec(`DELETE FROM litter WHERE rowid < 2000`)
	need(t, err)
	random := rand.New(rand.NewPCG(3, 4)) //nolint:gosec // a test
	s := newSweep(f)
	defer s.close()
	steps := 0
	for ; !s.done; steps++ {
		need(t, s.step(t.Context()))
		tx, err := f.writer.Begin()
		need(t, err)
		for range 500 {
			addRow(t, tx, random, "more", false)
		}
		need(t, tx.Commit())
	}
	s.unpin()
	need(t, f.emptyLog(t.Context()))
	need(t, f.Check(t.Context(), sqldb.EveryIndex))
	if left := leftovers(t, f); left > 0 || steps < 5 {
		t.Errorf("%d secrets are left after %d steps", left, steps)
	}
}

func TestALongReadHoldsUpTheScrubAndNotTheWriter(t *testing.T) {
	t.Parallel()
	db, f := littered(t, 100)
	need(t, db.ReaderSnapshot(t.Context(), func(s *sqldb.Session) error {
		need(t, s.Each(sqldb.ScanInto(new(int)), `SELECT COUNT(*) FROM litter`))
		scrubbed := make(chan error, 1)
		go func() { scrubbed <- f.Scrub(context.Background()) }()
		writes := 0
		for ; len(scrubbed) == 0; writes++ {
			need(t, db.Write(t.Context(), 0, func(s *sqldb.Session) error {
				return s.Exec(`UPDATE dibs_ledger SET probes = probes + 1`)
			}))
		}
		if err := <-scrubbed; !errors.Is(err, sqldb.ErrStillRead) || writes < emptyLogTries {
			t.Errorf("the scrub gives %v, after %d writes", err, writes)
		}
		return nil
	}))
	need(t, f.Scrub(t.Context()))
	if left := leftovers(t, f); left > 0 {
		t.Errorf("%d secrets are left", left)
	}
}

func TestAPageThatDoesNotAddUpIsLeftAlone(t *testing.T) {
	// A table's leaf of 512 bytes, with one cell of 6 at its end.
	sound := make([]byte, 512)
	copy(sound, []byte{tableLeaf, 0, 0, 0, 1, 1, 250, 0, 1, 250})
	copy(sound[506:], []byte{4, 1, 'r', 'o', 'w', '!'})
	for name, harm := range map[string]struct {
		offset int
		value  byte
	}{
		"nothing":                 {100, 'x'},
		"too many cells":          {3, 200},
		"a cell out of bounds":    {8, 9},
		"a cell that is too long": {506, 5},
		"a byte of no cell":       {506, 3},
		"a free block before all": {2, 20},
	} {
		page := bytes.Clone(sound)
		page[harm.offset] = harm.value
		clean, _, err := withoutLeftovers(page)
		if isSound := name == "nothing"; isSound != (err == nil) || isSound && !bytes.Equal(clean, sound) {
			t.Errorf("with %s it gives %v", name, err)
		}
	}
}
