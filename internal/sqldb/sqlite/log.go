package sqlite

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
)

// The layout of the write-ahead log is at https://sqlite.org/fileformat2.html#the_write_ahead_log.
// SQLite keeps no lock on that file, so it is safe to open.
const (
	logHeaderSize   = 32
	frameHeaderSize = 24
	logMagic        = 0x377f0682
)

var errNoLogHeader = errors.New("the log does not begin as one")

// logPosition is a place in the log. The salt changes whenever SQLite begins the log again from the top.
type logPosition struct {
	salt   uint64
	frames int64
}

// readLogSalt returns 0 for an empty log.
func readLogSalt(path string) (uint64, error) {
	log, err := os.Open(path) //nolint:gosec // the operator's own path
	if err != nil {
		return 0, err
	}
	defer func() { _ = log.Close() }()
	return readSalt(log)
}

func readSalt(log io.ReaderAt) (uint64, error) {
	var header [logHeaderSize]byte
	_, err := log.ReadAt(header[:], 0)
	switch {
	case errors.Is(err, io.EOF):
		return 0, nil
	case err != nil:
		return 0, err
	case binary.BigEndian.Uint32(header[:])&^1 != logMagic:
		return 0, errNoLogHeader
	}
	return binary.BigEndian.Uint64(header[16:]), nil
}

// pagesLoggedSince returns the pages that were written after a position, and perhaps a few that were rolled back.
// Nobody may be writing, and the log may have begun again only right at that position.
func pagesLoggedSince(path string, since logPosition, pageSize int) (map[pageNumber]bool, error) {
	log, err := os.Open(path) //nolint:gosec // the operator's own path
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	salt, err := readSalt(log)
	if err != nil {
		return nil, err
	}
	if salt != since.salt {
		since.frames = 0
	}
	pages := map[pageNumber]bool{}
	for frame := since.frames; ; frame++ {
		var header [frameHeaderSize]byte
		_, err := log.ReadAt(header[:], logHeaderSize+frame*int64(frameHeaderSize+pageSize))
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if err != nil || binary.BigEndian.Uint64(header[8:]) != salt {
			return pages, nil
		}
		pages[pageNumberAt(header[:], 0)] = true
	}
}
