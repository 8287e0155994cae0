package sheet

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"dibs/internal/i18n"
	"dibs/internal/sale"
)

var headings = []string{"buyer", "student id", "学号", "柜号", "locker", "code"}

// summary reads a file, and returns its rows as "id|cell|…" with spaces between, or the error.
func summary(data []byte, opts Options) (string, *Table) {
	opts.Headings = headings
	table, err := Read(bytes.NewReader(data), opts)
	if err != nil {
		return string(sale.CodeOf(err)) + ": " + err.Error(), new(Table)
	}
	var rows []string
	for _, row := range table.Rows {
		rows = append(rows, strings.Join(append([]string{row.ID}, row.Cells.List()...), "|"))
	}
	return strings.Join(rows, " "), table
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(name string) []byte { return must(os.ReadFile(filepath.Join("testdata", name))) }

const four = "00123|张三 00124|李四 9007199254740993|Zoë O'Brien A-77|=1+1"

func TestTheSamples(t *testing.T) {
	for _, c := range []struct{ file, encoding, want, warning string }{
		{file: "roster.csv", want: four}, {file: "roster-bom-crlf.csv", want: four}, {file: "roster-semicolon.csv", want: four},
		{file: "roster-utf16.txt", want: four}, {file: "roster-title.csv", want: four},
		{file: "roster-gb18030.csv", encoding: "GB18030", want: four},
		{file: "roster-bom-crlf.csv", encoding: "gbk", want: four},
		{file: "lockers.csv", want: "0001|1|东侧 0002|1|东侧 0003|2|西侧"},
		{file: "codes.txt", want: "00A1-x9 00a1-X9 K7QM-22", warning: "Row 4 repeats row 1, and was left out."},
	} {
		if got, table := summary(sample(c.file), Options{Choices: Choices{Encoding: c.encoding}}); got != c.want || strings.Join(i18n.English.SayAll(table.Warnings), "") != c.warning {
			t.Errorf("%s gives %s, with %q", c.file, got, table.Warnings)
		}
	}
	for file, says := range map[string]string{"roster-gb18030.csv": "encoding, such as gb18030", "roster-mangled.csv": "row 3 has the id 9.0072E+15"} {
		if got, _ := summary(sample(file), Options{}); !strings.Contains(got, says) {
			t.Errorf("%s gives %s", file, got)
		}
	}
}

func TestFilesAsPeopleSaveThemReadAsTheCleanOne(t *testing.T) {
	for _, file := range []string{
		"buyer,name\n01,Ann Lee\n02,Bo",
		"buyer,name\r01,Ann Lee\r02,Bo\r",
		"sep=;\nbuyer;name\n01;Ann Lee\n02;Bo\n",
		"```csv\nbuyer,name\n-----\n01,Ann Lee\n02,Bo\n```\n",
		"\"buyer\" ,\"name\" \n\"01\" , \"Ann Lee\" \n02,Bo",
		"Buyer:,Office\nbuyer,name\n01,Ann Lee\nBUYER,NAME\n02,Bo",
		"buyer|name\n01|Ann Lee\n02|Bo\n",
		"\n\n,,,\n,Student_ID,,name,\n,01,,Ann Lee,\n,,,,\n,02,,Bo,\n",
		"Lockers, spring; list\n\nname\tBUYER\nAnn Lee\t01\nBo\t02\n",
		"Buyer\nbuyer,name\n01,Ann Lee\nbuyer,name\n02,Bo\nTotal: 2\n",
		"\"buyer\", \"name\"\n\" 01\u00a0\", \"Ann\nLee\"\n\u200b02,Bo\u3000\n",
		"ｂｕｙｅｒ,name\n=\"01\",Ann Lee\n'02,Bo\n合计,2\n",
		"buyer,name\n01,Ann Lee\n" + strings.Repeat("\r\n", 500_000) + "=\"02\",Bo\n",
	} {
		if got, table := summary([]byte(file), Options{}); got != "01|Ann Lee 02|Bo" || !slices.Equal(table.Columns, []string{"name"}) {
			t.Errorf("%.80q gives %s, with the columns %q", file, got, table.Columns)
		}
	}
	for _, c := range []struct{ file, column, want string }{
		{"Ann;01\nBo;02\n", "2", "01|Ann 02|Bo"},
		{"no,buyer,Matrikel\n1,a,01\n", "matrikel", "01|1|a"},
		{"Voucher\nA1B2C3\nD4E5F6\n", "", "A1B2C3 D4E5F6"},
		{"ABCDEF\nA1B2C3\nD4E5F6\n", "", "ABCDEF A1B2C3 D4E5F6"},
		{"code;\nAB12;\n;\nCD34;\n", "", "AB12 CD34"},
		{"2027春季券码\nABCDEFGHJKMNPQRS\nBBCDEFGHJKMNPQRS\n", "", "ABCDEFGHJKMNPQRS BBCDEFGHJKMNPQRS"},
		{"locker,floor\n1,2\n", "1", "1|2"},
		{"name,buyer,mail\nSum Yi Chan,01,\n", "", "01|Sum Yi Chan"},
		{"ann\nbob\n", "", "ann bob"},
		{"locker,size\n1E5,12\" deep\nB,\"a, b\"\n", "", `1E5|12" deep B|a, b`},
		{"buyer\n110101199003071000\n110101199003071234\n", "", "110101199003071000 110101199003071234"},
	} {
		if got, _ := summary([]byte(c.file), Options{Choices: Choices{Column: c.column}}); got != c.want {
			t.Errorf("%q gives %s", c.file, got)
		}
	}
}

func TestWhatIsAmbiguousOrDamagedIsRefusedByRow(t *testing.T) {
	for file, says := range map[string]string{
		"":                              "no rows",
		"buyer,name\n":                  "no rows",
		"who,what\n1,2\n":               `Row 1 has "who", "what"`,
		"buyer,Buyer\n1,2\n":            "two columns",
		"buyer,name\n1,Ann\n,Bo\n":      "row 3 has no id",
		"buyer,name\n1,Ann\n1,Bo\n":     "row 3 has the id of row 2",
		"buyer,name\n1,Lee, Ann\n":      "row 2 has more cells",
		"buyer,name\n1,\"Ann\n2,Bo\n":   "row 2 has a quotation mark",
		"buyer;name\n1,23457E+11;Ann\n": "row 2 has the id",
		"locker\n01-Feb\n":              "row 2 has the id",
		"buyer\n#N/A\n":                 "row 2 has the id",
		"buyer\n110101199003071000\n":   "rounded",
		"buyer\n110101199003071234\n" + strings.Repeat("110101199003071000\n", 5): "row 3 has the id",
		"locker,a\n=\"1\",\"East\nwing\"\n":                                       "row 2 has a quotation mark",
		"b\x00u\x00y\x00":                                                         "encoding",
		"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1":                                        ".xls",
		"PK\x03\x04 and no more":                                                  "damaged",
		"buyer\n" + strings.Repeat("9x", 65):                                      "row 2 has an id of over 128",
	} {
		if got, _ := summary([]byte(file), Options{}); !strings.HasPrefix(got, "invalid") || !strings.Contains(got, says) {
			t.Errorf("%q gives %s", file, got)
		}
	}
}

func workbook(fill func(*excelize.File)) []byte {
	book := excelize.NewFile()
	fill(book)
	return must(book.WriteToBuffer()).Bytes()
}

// repack returns a workbook with its first sheet changed.
func repack(book []byte, change func(sheet string, out io.Writer)) []byte {
	var packed bytes.Buffer
	out := zip.NewWriter(&packed)
	for _, part := range must(zip.NewReader(bytes.NewReader(book), int64(len(book)))).File {
		if part.Name == "xl/worksheets/sheet1.xml" {
			change(string(must(io.ReadAll(must(part.Open())))), must(out.Create(part.Name)))
		} else {
			_ = out.Copy(part)
		}
	}
	_ = out.Close()
	return packed.Bytes()
}

var students = workbook(func(book *excelize.File) {
	_ = book.SetCellValue("Sheet1", "B1", "Spring list")
	for i, row := range [][]any{{"学号", "姓名"}, {123, "张三"}, {"9007199254740993", "Zoë"}, {202712345678, 1.5}, {123456789012345, "x"}} {
		_ = book.SetSheetRow("Sheet1", fmt.Sprint("B", i+3), &row)
	}
	_ = book.SetCellStyle("Sheet1", "B4", "B4", must(book.NewStyle(&excelize.Style{CustomNumFmt: new("00000")})))
	_ = book.SetCellStyle("Sheet1", "B6", "B7", must(book.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})))
	must(book.NewSheet("Empty"))
	must(book.NewSheet("Notes"))
	_ = book.SetCellValue("Notes", "A1", "x")
})

func TestAWorkbookReadsAsItIsShown(t *testing.T) {
	got, table := summary(students, Options{})
	if got != "00123|张三 9007199254740993|Zoë 202712345678|1.5 123456789012345|x" || len(table.Warnings) != 1 || !strings.Contains(table.Warnings[0].String(), "Notes") {
		t.Errorf("got %s, with %q", got, table.Warnings)
	}
	_, table = summary(workbook(func(book *excelize.File) {
		_ = book.SetSheetCol("Sheet1", "A1", &[]any{"locker", 1, 2})
		_ = book.MergeCell("Sheet1", "B2", "B3")
	}), Options{})
	if !strings.Contains(strings.Join(i18n.English.SayAll(table.Warnings), ""), "B2:B3 are merged") {
		t.Errorf("the warnings are %q", table.Warnings)
	}
	rounded := workbook(func(book *excelize.File) { _ = book.SetSheetCol("Sheet1", "A1", &[]any{"buyer", 110101199003071234.0}) })
	cut := repack(students, func(sheet string, out io.Writer) {
		_, _ = io.WriteString(out, sheet[:strings.LastIndex(sheet, "<row")])
	})
	for says, file := range map[string][]byte{"row 2 has the id": rounded, "damaged": cut} {
		if got, _ := summary(file, Options{}); !strings.Contains(got, says) {
			t.Errorf("got %s, want %s", got, says)
		}
	}
}

func TestTheLimitsAreKept(t *testing.T) {
	if testing.Short() {
		t.Skip("large files")
	}
	numbers := func(count int) []byte {
		var file bytes.Buffer
		for n := range count {
			fmt.Fprintln(&file, n)
		}
		return file.Bytes()
	}
	if _, table := summary(numbers(sale.MaxListRows), Options{}); len(table.Rows) != sale.MaxListRows {
		t.Errorf("a full file gives %d rows", len(table.Rows))
	}
	padded := func(pad string, megabytes int) []byte {
		return repack(students, func(sheet string, out io.Writer) {
			at, megabyte := strings.Index(sheet, "</row>"), strings.Repeat(pad, 1<<20/len(pad))
			_, _ = io.WriteString(out, sheet[:at])
			for range megabytes {
				_, _ = io.WriteString(out, megabyte)
			}
			_, _ = io.WriteString(out, sheet[at:])
		})
	}
	for says, file := range map[string][]byte{
		"200000 rows":  numbers(sale.MaxListRows + 1),
		"100 columns":  []byte("buyer" + strings.Repeat(",x", 100)),
		"KiB long":     bytes.Repeat([]byte("\"\n\","), 1<<20),
		"KiB of text":  []byte("buyer,name\n1," + strings.Repeat("x", 5000)),
		"MiB unpacked": padded(" ", 257),
		"far too long": padded("<c/>", 50),
	} {
		if got, _ := summary(file, Options{}); !strings.HasPrefix(got, "too_large") || !strings.Contains(got, says) {
			t.Errorf("got %.200s, want %s", got, says)
		}
	}
}

func TestWebPagesAndOpenDocumentsKeepTheLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("large files")
	}
	asODS := func(start, piece string, count int) []byte {
		return packODS(func(out io.Writer) {
			_, _ = io.WriteString(out, "<table>"+start)
			for range count {
				_, _ = io.WriteString(out, piece)
			}
			_, _ = io.WriteString(out, "</table>")
		})
	}
	asHTML := func(start, piece string, count int) []byte {
		return []byte("<table>" + start + strings.Repeat(piece, count))
	}
	megabyte := strings.Repeat(" ", 1<<20)
	for _, c := range []struct {
		says string
		file []byte
	}{
		{"MiB unpacked", asODS("", megabyte, 257)},
		{"far too long", asODS("", megabyte, 200)},
		{"KiB of text", asODS("<table-row><table-cell><p>x"+strings.Repeat(`<s c="999999999"/>`, 50_000), "<p>x</p></p></table-cell></table-row>", 1)},
		{"200000 rows", asODS("", "<table-row><table-cell><p>1</p></table-cell></table-row>", sale.MaxListRows+2)},
		{"200000 rows", asHTML("", "<tr><td>1", sale.MaxListRows+2)},
		{"100 columns", asHTML("<tr>", "<td colspan=999999999>", 2_000_000)},
		{"KiB long", asHTML("<tr><td>", "<b>x", 10_000_000)},
		{"KiB long", asHTML("<!--", megabyte, 60)},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got, _ := summary(c.file, Options{})
		runtime.ReadMemStats(&after)
		if !strings.HasPrefix(got, "too_large") || !strings.Contains(got, c.says) {
			t.Errorf("got %.200s, want %s", got, c.says)
		}
		// This counts all that was allocated, and so bounds both the memory and the work.
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 400 {
			t.Errorf("%s took %d MiB", c.says, allocated)
		}
	}
}

func TestWhatIsWrittenStaysText(t *testing.T) {
	want := "00123|=1+1 9007199254740993|a;@b,\"c\" -5|＋x"
	for _, format := range []Format{CSV, XLSX} {
		var file bytes.Buffer
		err := format.Write(&file, []Column{{Heading: "buyer"}, {Heading: "name"}}, func(yield func([]string, error) bool) {
			for row := range strings.SplitSeq(want, " ") {
				yield(strings.Split(row, "|"), nil)
			}
		})
		if got, _ := summary(file.Bytes(), Options{}); err != nil || got != want {
			t.Errorf("%s reads back as %s, %v", format, got, err)
		}
		if format == CSV && !strings.HasPrefix(file.String(), "\uFEFF\"buyer\",\"name\"\r\n\"00123\",\"'=1+1\"\r\n") {
			t.Errorf("the file is %q", &file)
		}
	}
}

func packODS(write func(io.Writer)) []byte {
	var packed bytes.Buffer
	out := zip.NewWriter(&packed)
	write(must(out.Create("content.xml")))
	_ = out.Close()
	return packed.Bytes()
}

// How the fuzzer's bytes become a file.
const (
	asItIs uint8 = iota
	asSheet
	asODS
)

func FuzzRead(f *testing.F) {
	for _, file := range must(filepath.Glob("testdata/*.*")) {
		f.Add(must(os.ReadFile(file)), "", "", asItIs)
	}
	f.Add([]byte("a;b\n\"1\";=\"2\"\n"), "2", "gbk", asItIs)
	repack(students, func(sheet string, _ io.Writer) { f.Add([]byte(sheet), "", "", asSheet) })
	archive := must(zip.OpenReader("testdata/roster.ods"))
	f.Add(must(io.ReadAll(must(archive.Open("content.xml")))), "", "", asODS)
	_ = archive.Close()
	f.Fuzz(func(t *testing.T, data []byte, column, encoding string, packing uint8) {
		// Packed afterwards, or no change would get past the checksums.
		switch packing {
		case asSheet:
			data = repack(students, func(_ string, out io.Writer) { _, _ = out.Write(data) })
		case asODS:
			data = packODS(func(out io.Writer) { _, _ = out.Write(data) })
		}
		table, err := Read(bytes.NewReader(data), Options{Choices: Choices{Column: column, Encoding: encoding}, Headings: headings})
		if err != nil {
			if sale.CodeOf(err) == "" {
				t.Fatalf("%v is no refusal", err)
			}
			return
		}
		seen := map[string]bool{}
		for _, row := range table.Rows {
			if sale.CheckLabel("id", row.ID) != nil || seen[row.ID] || len(row.Cells.List()) > len(table.Columns) {
				t.Fatalf("got %+v under %q", row, table.Columns)
			}
			seen[row.ID] = true
		}
	})
}
