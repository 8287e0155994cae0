package main

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// readers measures previews of rosters in the formats that Dibs reads but does not write.
func (b *bench) readers(ctx context.Context) error {
	var subjects []*subject
	for _, format := range []struct {
		name string
		file func(rows int) string
	}{{"ODS", odsFile}, {"HTML", htmlFile}} {
		for _, rows := range []int{20_000, 200_000} {
			file := format.file(rows)
			preview := func(n *node) (sample, error) {
				if err := n.open(ctx, 1, "", ""); err != nil {
					return sample{}, err
				}
				began := time.Now()
				if err := n.upload(ctx, "/sales/"+saleID+"/roster?dry_run", file); err != nil {
					return sample{}, err
				}
				return sampleOf(load{Answers: int64(rows), Micros: time.Since(began).Microseconds()}, n.Server)
			}
			subjects = append(subjects, &subject{
				name: fmt.Sprintf("Preview of a roster, %s, %d rows", format.name, rows),
				run:  func() (sample, error) { return b.onNewNode(ctx, preview) },
			})
		}
	}
	if err := b.alternate(subjects...); err != nil {
		return err
	}
	for pair := range slices.Chunk(subjects, 2) {
		atMost(pair[1].name+", in time against 20000", 10*pair[0].rate/pair[1].rate, 12)
	}
	memoryUnder(500, subjects...)
	return nil
}

// writeRows writes a header and so many people, each with a format that takes an id and a name.
func writeRows(out io.Writer, format string, rows int) {
	_, _ = fmt.Fprintf(out, format, "id", "name") // It is all in memory.
	for n := range rows {
		_, _ = fmt.Fprintf(out, format, rand.Text()[:12], fmt.Sprint("Name ", n))
	}
}

func htmlFile(rows int) string {
	var file strings.Builder
	writeRows(&file, "<tr><td>%s</td><td>%s</td></tr>\n", rows)
	return "<html><body><table>" + file.String() + "</table></body></html>"
}

func odsFile(rows int) string {
	const cell = `<table:table-cell office:value-type="string"><text:p>%s</text:p></table:table-cell>`
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	content, _ := archive.Create("content.xml")
	_, _ = io.WriteString(content, `<office:document-content><table:table table:name="Sheet1">`)
	writeRows(content, `<table:table-row>`+cell+cell+`</table:table-row>`, rows)
	_, _ = io.WriteString(content, `</table:table></office:document-content>`)
	_ = archive.Close()
	return file.String()
}
