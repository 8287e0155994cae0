package staff

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"
)

// API is the actor behind the admin key.
const API = "API"

const (
	// maxUnwritten bounds the notes that wait while the ledger is away.
	maxUnwritten = 50_000
	writeGap     = 250 * time.Millisecond
	writeTimeout = 10 * time.Second
	maxSubject   = 500
)

// Note is one change by an operator.
type Note struct {
	ID            int64
	At            time.Time
	Actor, Action string
	// Subject is the item, order, buyer or fields that it was about.
	Sale, Subject string
}

// NoteStore keeps notes in the ledger.
type NoteStore interface {
	AddNotes(ctx context.Context, notes []Note) error
	// Notes lists those before an id, latest first.
	Notes(ctx context.Context, before int64, limit int) ([]Note, error)
}

// Journal writes notes in batches, just after their changes, since a shop may confirm thousands of orders a second.
type Journal struct {
	store NoteStore
	now   func() time.Time
	log   *slog.Logger

	mu        sync.Mutex
	unwritten []Note
	timer     *time.Timer
	closed    bool
	// writing keeps batches in order.
	writing sync.Mutex
}

// NewJournal goes by a clock.
func NewJournal(store NoteStore, now func() time.Time, log *slog.Logger) *Journal {
	return &Journal{store: store, now: now, log: log}
}

// Add notes a change that has been made.
func (j *Journal) Add(actor, action, sale string, subject ...string) {
	j.queue(Note{At: j.now(), Actor: actor, Action: action, Sale: sale, Subject: cleanSubject(subject)})
}

// cleanSubject joins parts into one short line that every database can store.
func cleanSubject(parts []string) string {
	words := strings.Fields(strings.Join(parts, " "))
	line := strings.Join(words, " ")
	line = line[:min(len(line), maxSubject)]
	line = strings.ReplaceAll(line, "\x00", "")
	return strings.ToValidUTF8(line, "") // the cut may have split a character
}

func (j *Journal) queue(notes ...Note) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed || len(j.unwritten)+len(notes) > maxUnwritten {
		j.log.Warn("changes are missing from the history", "count", len(notes))
		return
	}
	j.unwritten = append(j.unwritten, notes...)
	if j.timer == nil {
		j.timer = time.AfterFunc(writeGap, j.Flush)
	}
}

// Flush writes the notes that wait.
func (j *Journal) Flush() {
	j.writing.Lock()
	defer j.writing.Unlock()
	notes := j.takeUnwritten()
	if len(notes) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	if err := j.store.AddNotes(ctx, notes); err != nil {
		j.queue(notes...)
	}
}

func (j *Journal) takeUnwritten() []Note {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.timer != nil {
		j.timer.Stop()
		j.timer = nil
	}
	notes := j.unwritten
	j.unwritten = nil
	return notes
}

// Close writes what waits, and takes no more.
func (j *Journal) Close() {
	j.mu.Lock()
	j.closed = true
	j.mu.Unlock()
	j.Flush()
}

// Notes lists those before an id, latest first.
func (j *Journal) Notes(ctx context.Context, before int64, limit int) ([]Note, error) {
	j.Flush()
	return j.store.Notes(ctx, before, limit)
}
