package sqlite

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
)

// pages reads and writes whole pages in a transaction, through SQLite's own table of them.
// So a change is logged and atomic, as any other is.
type pages struct {
	tx *sql.Tx
	// size is that of one page, and last is the highest number.
	size int
	last pageNumber
	// firstTrunk begins the list of free pages.
	firstTrunk pageNumber
	// reads counts the pages that were read.
	reads int
}

func openPages(tx *sql.Tx) (*pages, error) {
	p := &pages{tx: tx}
	if err := tx.QueryRow(`SELECT * FROM pragma_page_size, pragma_page_count`).Scan(&p.size, &p.last); err != nil {
		return nil, err
	}
	if p.last > maxPages {
		return nil, fmt.Errorf("a ledger of more than %d pages cannot be scrubbed", maxPages)
	}
	header, err := p.read(1)
	if err != nil {
		return nil, err
	}
	p.firstTrunk = pageNumberAt(header, 32)
	return p, nil
}

func (p *pages) read(number pageNumber) (page []byte, err error) {
	p.reads++
	// The driver starts a goroutine for each statement that can be cancelled.
	row := p.tx.QueryRowContext(context.Background(), `SELECT data FROM sqlite_dbpage WHERE pgno = ?`, int64(number))
	if err := row.Scan(&page); err != nil {
		return nil, fmt.Errorf("page %d: %w", number, err)
	}
	return page, nil
}

// replace writes a page, unless that would change nothing.
func (p *pages) replace(number pageNumber, old, clean []byte) error {
	if bytes.Equal(old, clean) {
		return nil
	}
	_, err := p.tx.Exec(`UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?`, clean, int64(number))
	return err
}

func (p *pages) zeroFrom(number pageNumber, page []byte, offset int) error {
	clean := slices.Clone(page)
	clear(clean[offset:])
	return p.replace(number, page, clean)
}

// freePages says of free pages how many bytes at their start are in use. A trunk lists others; those use none.
type freePages map[pageNumber]int

// findFree returns those of the wanted pages that are free.
func (p *pages) findFree(wanted func(pageNumber) bool) (freePages, error) {
	free := freePages{}
	visited := map[pageNumber]bool{}
	for trunk := p.firstTrunk; trunk != 0; {
		page, err := p.read(trunk)
		if err != nil {
			return nil, err
		}
		used := 2*linkSize + linkSize*int(pageNumberAt(page, linkSize))
		if used > len(page) || visited[trunk] {
			return nil, errors.New("the list of free pages is broken; run dibs audit")
		}
		visited[trunk] = true
		free[trunk] = used
		for offset := 2 * linkSize; offset < used; offset += linkSize {
			if leaf := pageNumberAt(page, offset); wanted(leaf) {
				free[leaf] = 0
			}
		}
		trunk = pageNumberAt(page, 0)
	}
	return free, nil
}

// clean zeroes the unused bytes of a page. An overflow page is cleaned with the page that has the start of its row.
func (p *pages) clean(number pageNumber, free freePages) error {
	page, err := p.read(number)
	if err != nil {
		return err
	}
	if used, isFree := free[number]; isFree {
		return p.zeroFrom(number, page, used)
	}
	// The first page, which has only the schema, begins with the file's header and so does not count.
	if !isTreePage(page) {
		return nil
	}
	clean, overflows, err := withoutLeftovers(page)
	if err != nil {
		return fmt.Errorf("page %d: %w; run dibs audit", number, err)
	}
	for _, rest := range overflows {
		if err := p.cleanOverflow(rest); err != nil {
			return err
		}
	}
	return p.replace(number, page, clean)
}

// cleanOverflow zeroes what follows a long row in its last page.
func (p *pages) cleanOverflow(rest overflow) error {
	number := rest.first
	for left := rest.size; ; left -= p.size - linkSize {
		page, err := p.read(number)
		if err != nil {
			return err
		}
		next := pageNumberAt(page, 0)
		isLast := linkSize+left <= p.size
		if isLast != (next == 0) {
			return fmt.Errorf("page %d: %w; run dibs audit", number, errPageLayout)
		}
		if isLast {
			return p.zeroFrom(number, page, linkSize+left)
		}
		number = next
	}
}
