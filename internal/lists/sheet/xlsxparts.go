package sheet

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file looks into a workbook's parts for what excelize would tell only by holding a whole sheet in memory.

// checkParts refuses a workbook that would take too much memory, or that is cut
// short, of which excelize would read the beginning without a word.
// It returns what it has seen of each sheet's merges.
func checkParts(archive *zip.Reader) (map[*zip.File]unseen, error) {
	var unpacked, held, parsed uint64
	var streamed []*zip.File
	for _, part := range archive.File {
		name := strings.ToLower(part.Name)
		size := min(part.UncompressedSize64, maxUnpacked+1)
		isCells := strings.HasPrefix(name, "xl/worksheets/sheet") || name == "xl/sharedstrings.xml"
		unpacked += size
		if isCells {
			streamed = append(streamed, part)
		} else if !strings.HasPrefix(name, "xl/media/") && !strings.HasSuffix(name, ".xml.rels") {
			parsed += size
		}
		if !isCells || size <= inMemory {
			held += size
		}
	}
	if unpacked > maxUnpacked || held > MaxBytes || parsed > maxOtherXML {
		return nil, errWorkbookSize
	}
	merges := map[*zip.File]unseen{}
	for _, part := range streamed {
		var found unseen
		if err := checkCells(part, &found); err != nil {
			return nil, err
		}
		merges[part] = found
	}
	return merges, nil
}

var merged = regexp.MustCompile(`mergeCell ref="([A-Z]{1,3}(\d{1,7}):[A-Z]{1,3}(\d{1,7}))"`)

var endOfCells = regexp.MustCompile(`</(\w+:)?(sheetData|sst)>|<(\w+:)?(sheetData|sst)[^<>]*/>`)

// checkCells goes through a part a row or a shared string at a time, up to the end of its cells.
func checkCells(part *zip.File, found *unseen) error {
	data, err := part.Open()
	if err != nil {
		return errDamagedWorkbook
	}
	defer func() { _ = data.Close() }()
	closer := []byte("row>")
	if !strings.HasPrefix(strings.ToLower(part.Name), "xl/worksheets/") {
		closer = []byte("si>")
	}
	ended := false
	var rest []byte
	pieces := bufio.NewScanner(data)
	pieces.Buffer(nil, inMemory)
	pieces.Split(func(text []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.Index(text, closer); i >= 0 {
			return i + len(closer), text[:i], nil
		}
		ended = endOfCells.Match(text)
		if ended || atEOF {
			rest = text
			return 0, nil, bufio.ErrFinalToken
		}
		return 0, nil, nil
	})
	for count := 0; pieces.Scan(); count++ {
		if count > 2*maxStrings {
			return tooLarge("file.tooManyTexts")
		}
	}
	if errors.Is(pieces.Err(), bufio.ErrTooLong) {
		return errWorkbookRow
	}
	if !ended {
		return errDamagedWorkbook
	}
	more, _ := io.ReadAll(io.LimitReader(data, inMemory)) // the cells are whole
	for _, merge := range merged.FindAllSubmatch(slices.Concat(rest, more), -1) {
		if spansRows := !bytes.Equal(merge[2], merge[3]); spansRows {
			lastRow, _ := strconv.Atoi(string(merge[3]))
			found.noteMerge(string(merge[1]), lastRow)
		}
	}
	return nil
}

// eachElement visits the elements at the start of a part, which may be nil, until visit returns false.
func eachElement(part *zip.File, visit func(xml.StartElement) bool) {
	if part == nil {
		return
	}
	data, err := part.Open()
	if err != nil {
		return // So will excelize, with an error.
	}
	defer func() { _ = data.Close() }()
	decoder := xml.NewDecoder(io.LimitReader(data, inMemory))
	for {
		token, err := decoder.RawToken()
		element, isElement := token.(xml.StartElement)
		if err != nil || (isElement && !visit(element)) {
			return
		}
	}
}

// sheetParts finds each sheet's part by its name.
func sheetParts(archive *zip.Reader) map[string]*zip.File {
	targets := map[string]string{}
	eachElement(findPart(archive, "xl/_rels/workbook.xml.rels"), func(e xml.StartElement) bool {
		targets[attrOf(e, "Id")] = attrOf(e, "Target")
		return true
	})
	parts := map[string]*zip.File{}
	eachElement(findPart(archive, "xl/workbook.xml"), func(e xml.StartElement) bool {
		if e.Name.Local == "sheet" {
			target := strings.TrimPrefix(targets[attrOf(e, "id")], "/xl/")
			parts[attrOf(e, "name")] = findPart(archive, "xl/"+target)
		}
		return len(parts) <= maxSheets
	})
	return parts
}

func findHiddenColumns(sheet *zip.File, found *unseen) {
	eachElement(sheet, func(e xml.StartElement) bool {
		if hidden, _ := strconv.ParseBool(attrOf(e, "hidden")); hidden && e.Name.Local == "col" {
			first := countOf(e, "min")
			found.hideColumns(first-1, countOf(e, "max")-first+1)
		}
		return e.Name.Local != "sheetData"
	})
}
