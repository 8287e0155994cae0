package sqlite

import (
	"encoding/binary"
	"errors"
)

// This file knows which bytes of a page are in use. See https://sqlite.org/fileformat2.html#b_tree_pages.

// pageNumber counts from 1. It is 0 at the end of a list.
type pageNumber uint32

func pageNumberAt(page []byte, offset int) pageNumber {
	return pageNumber(binary.BigEndian.Uint32(page[offset:]))
}

func uint16At(page []byte, offset int) int { return int(binary.BigEndian.Uint16(page[offset:])) }

// The first byte of a b-tree page.
const (
	indexInterior = 2
	tableInterior = 5
	indexLeaf     = 10
	tableLeaf     = 13
)

// maxPages keeps the kinds apart. Any other page in use begins with a page number, whose first byte is then 0 or 1.
const maxPages = 1<<25 - 1

// linkSize is the length of a page number, and of a free block's header.
const linkSize = 4

var errPageLayout = errors.New("its parts do not add up")

func isTreePage(page []byte) bool {
	kind := page[0]
	return kind == indexInterior || kind == tableInterior || kind == indexLeaf || kind == tableLeaf
}

// overflow is the part of a row that did not fit in its page, and continues in a list of others.
type overflow struct {
	first pageNumber
	size  int
}

// withoutLeftovers returns a copy of a b-tree page in which every unused byte is zero, and the page's overflows.
// It fails unless it can account for every byte, so that it never takes a used one for unused.
func withoutLeftovers(page []byte) (clean []byte, overflows []overflow, err error) {
	headerSize := 8
	if page[0] == indexInterior || page[0] == tableInterior {
		headerSize += linkSize
	}
	pointersEnd := headerSize + 2*uint16At(page, 3)
	contentStart := uint16At(page, 5)
	if contentStart == 0 {
		contentStart = 1 << 16
	}
	if pointersEnd > contentStart || contentStart > len(page) {
		return nil, nil, errPageLayout
	}
	inContent := func(start, size int) bool { return start >= contentStart && start+size <= len(page) }
	clean = make([]byte, len(page))
	copy(clean, page[:pointersEnd])
	accounted := int(page[7]) // Gaps too small to be free blocks are only counted.

	for pointer := headerSize; pointer < pointersEnd; pointer += 2 {
		start := uint16At(page, pointer)
		if !inContent(start, linkSize) {
			return nil, nil, errPageLayout
		}
		size, spilled := measureCell(page, start)
		if !inContent(start, size) {
			return nil, nil, errPageLayout
		}
		copy(clean[start:], page[start:start+size])
		accounted += size
		if spilled > 0 {
			overflows = append(overflows, overflow{first: pageNumberAt(page, start+size-linkSize), size: spilled})
		}
	}
	for block, previous := uint16At(page, 1), 0; block != 0; block, previous = uint16At(page, block), block {
		if block <= previous || !inContent(block, linkSize) {
			return nil, nil, errPageLayout
		}
		copy(clean[block:], page[block:block+linkSize])
		accounted += uint16At(page, block+2)
	}
	if accounted != len(page)-contentStart {
		return nil, nil, errPageLayout
	}
	return clean, overflows, nil
}

// measureCell returns how many bytes a cell takes in its page, and how many more are in overflow pages.
func measureCell(page []byte, start int) (size, spilled int) {
	kind := page[0]
	end := start
	if kind == indexInterior || kind == tableInterior {
		end += linkSize // the child
	}
	payload := 0
	if kind != tableInterior {
		payload, end = varintAt(page, end)
	}
	if kind == tableInterior || kind == tableLeaf {
		_, end = varintAt(page, end) // the row's id
	}
	local := localPayload(kind, payload, len(page))
	end += local
	if local < payload {
		end += linkSize
	}
	return max(end-start, linkSize), payload - local
}

// localPayload is the file format's rule for how much of a payload stays in its b-tree page.
func localPayload(kind byte, payload, pageSize int) int {
	most := (pageSize-12)*64/255 - 23
	if kind == tableLeaf {
		most = pageSize - 35
	}
	if payload <= most {
		return payload
	}
	least := (pageSize-12)*32/255 - 23
	if fillsLastPage := least + (payload-least)%(pageSize-linkSize); fillsLastPage <= most {
		return fillsLastPage
	}
	return least
}

// varintAt returns a number of up to nine bytes, and where it ends. The value is right only for a length.
func varintAt(page []byte, start int) (value, end int) {
	const longest, more = 9, 0x80
	for end = start; end < len(page); {
		b := page[end]
		end++
		value = (value<<7 | int(b&^more)) & (1<<31 - 1)
		if b&more == 0 || end-start == longest {
			break
		}
	}
	return value, end
}
