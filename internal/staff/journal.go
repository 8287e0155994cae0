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
	about := strings.Join(strings.Fields(strings.Join(subject, " ")), " ")
	j.queue(Note{At: j.now(), Actor: actor, Action: action, Sale: sale, Subject: strings.ToValidUTF8(strings.ReplaceAll(about[:min(len(about), maxSubject)], "\x00", ""), "")})
}

func (j *Journal) queue(notes ...Note) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed || len(j.unwritten)+len(notes) > maxUnwritten {
		j.log.Warn("changes are missing from the history", "count", len(notes))
		return
	}
	if j.unwritten = append(j.unwritten, notes...); j.timer == nil {
		j.timer = time.AfterFunc(writeGap, j.Flush)
	}
}

// Flush writes the notes that wait.
func (j *Journal) Flush() {
	j.writing.Lock()
	defer j.writing.Unlock()
	j.mu.Lock()
	notes := j.unwritten
	if j.timer != nil {
		j.timer.Stop()
	}
	j.unwritten, j.timer = nil, nil
	j.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if len(notes) > 0 && j.store.AddNotes(ctx, notes) != nil {
		j.queue(notes...)
	}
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
