package lists

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"dibs/internal/sale"
)

// maxSpooled bounds the bytes in all of a node's spools.
const maxSpooled = 1 << 30

// spool is a temporary file between a client and a slot, so that a slow client never holds the slot.
type spool struct {
	file *os.File
	size int64
	// total counts the bytes of all spools.
	total *atomic.Int64
}

// viaSpool has fill write a whole file, and then has drain read it.
func (l *Lists) viaSpool(fill func(io.Writer) error, drain func(io.Reader) error) error {
	file, err := os.CreateTemp("", "dibs-list-")
	if err != nil {
		return fmt.Errorf("cannot keep a list in the temporary folder: %w", err)
	}
	// A list names people. Without a name it cannot outlast a crash, but Windows removes no open file.
	stillNamed := os.Remove(file.Name()) != nil
	s := &spool{file: file, total: &l.spooled}
	defer func() {
		_ = file.Close()
		if stillNamed {
			_ = os.Remove(file.Name())
		}
		s.total.Add(-s.size)
	}()
	if err := fill(s); err != nil {
		return err
	}
	return drain(io.NewSectionReader(file, 0, s.size))
}

func (s *spool) Write(p []byte) (int, error) {
	s.size += int64(len(p))
	if s.total.Add(int64(len(p))) > maxSpooled {
		return 0, sale.ErrBusy
	}
	return s.file.Write(p)
}

func copyFrom(r io.Reader) func(io.Writer) error {
	return func(w io.Writer) error { _, err := io.Copy(w, r); return err }
}

func copyTo(w io.Writer) func(io.Reader) error {
	return func(r io.Reader) error { _, err := io.Copy(w, r); return err }
}
