package web

import (
	"io"
	"net/http"
	"slices"
	"time"
)

const (
	// transferTimeout is how long a large body may take in all, with the work on it.
	transferTimeout = 10 * time.Minute
	// sendStep is how much of a download must leave for it to count as moving.
	sendStep = 32 << 10
)

// Transfers gives large bodies the time that they need while they move, and cuts off a client that stalls.
type Transfers struct {
	// Stall is how long a body may stand still.
	Stall time.Duration
}

// transfer has the deadlines of one request.
type transfer struct {
	control *http.ResponseController
	stall   time.Duration
	end     time.Time
}

func (t Transfers) begin(w http.ResponseWriter) transfer {
	begun := transfer{control: http.NewResponseController(w), stall: t.Stall, end: time.Now().Add(transferTimeout)}
	_ = begun.control.SetWriteDeadline(begun.end)
	return begun
}

// nextStep is the deadline for the client to send or take some more.
func (t transfer) nextStep() time.Time { return time.Now().Add(min(t.stall, time.Until(t.end))) }

// Receive returns a request's body, which may be large.
func (t Transfers) Receive(w http.ResponseWriter, r *http.Request) io.ReadCloser {
	return &receiver{ReadCloser: r.Body, transfer: t.begin(w)}
}

type receiver struct {
	io.ReadCloser
	transfer
	// err is kept, so that a client that has stalled is not waited for again.
	err error
}

func (r *receiver) Read(p []byte) (n int, err error) {
	if r.err != nil {
		return 0, r.err
	}
	_ = r.control.SetReadDeadline(r.nextStep())
	n, r.err = r.ReadCloser.Read(p)
	if r.err == io.EOF { //nolint:errorlint // a reader returns it bare
		// The server goes on reading, to notice a client that leaves, and a timeout there would cancel the work.
		_ = r.control.SetReadDeadline(r.end)
	}
	return n, r.err
}

// Send returns the writer for an answer that may be large. Call finish after the last write.
func (t Transfers) Send(w http.ResponseWriter) (out http.ResponseWriter, finish func()) {
	s := &sender{ResponseWriter: w, transfer: t.begin(w)}
	return s, s.awaitClient // The server still has to flush its buffer.
}

type sender struct {
	http.ResponseWriter
	transfer
}

func (s *sender) awaitClient() { _ = s.control.SetWriteDeadline(s.nextStep()) }

func (s *sender) Write(p []byte) (written int, err error) {
	for step := range slices.Chunk(p, sendStep) {
		s.awaitClient()
		n, err := s.ResponseWriter.Write(step)
		written += n
		if err != nil {
			return written, err
		}
	}
	// A wait for the ledger is not the client's stall, and over HTTP/2 a deadline strikes between writes too.
	_ = s.control.SetWriteDeadline(s.end)
	return written, nil
}
