package console

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"dibs/internal/lists"
	"dibs/internal/lists/sheet"
	"dibs/internal/sale"
	"dibs/internal/staff"
)

// importer is the use case for one kind of file.
type importer func(ctx context.Context, saleID string, upload lists.Upload) (lists.Result, error)

// columnQuestion lets the operator press the column that has something. Name is the field that gets its number.
type columnQuestion struct {
	Name    string
	Label   sale.MessageKey
	Columns []columnChoice
}

type columnChoice struct {
	Number int
	Text   string
	Chosen bool
}

// uploadView is a preview, or what came of an import.
type uploadView struct {
	lists.Result
	Preview   bool
	Questions []columnQuestion
	// LacksItemColumn says that the file was read, and only waits for that choice.
	LacksItemColumn bool
}

func uploadUnits(req *request) error {
	return req.upload(func(ctx context.Context, saleID string, upload lists.Upload) (lists.Result, error) {
		return req.Lists.ImportUnits(ctx, saleID, req.r.PathValue("item"), upload)
	})
}

func uploadItems(req *request) error {
	return req.upload(req.Lists.ImportItems, columnQuestion{Name: "item_column", Label: "console.lists.itemColumn"})
}

func uploadRoster(req *request) error {
	if len(req.Sale.Groups) == 0 {
		return req.upload(req.Lists.ImportRoster)
	}
	return req.upload(req.Lists.ImportRoster, columnQuestion{Name: "group_column", Label: "console.lists.groupColumn"})
}

func uploadAssignments(req *request) error {
	return req.upload(req.Lists.ImportAssignments,
		columnQuestion{Name: "unit_column", Label: "console.lists.unitColumn"},
		columnQuestion{Name: "item_column", Label: "console.lists.assignedItemColumn"})
}

// upload answers with a part of a page. The browser keeps the file, and sends it for each preview and then for
// the import.
func (req *request) upload(run importer, questions ...columnQuestion) error {
	in := req.readUpload()
	result, err := run(req.r.Context(), req.Sale.ID, in)
	view := uploadView{Result: result, Preview: in.DryRun, Questions: req.columnQuestions(result.Found, questions)}
	refusal, isRefusal := errors.AsType[*sale.Error](err)
	switch {
	case isRefusal && refusal.Message.Key == "field.itemColumn" && in.DryRun && len(view.Questions) > 0:
		view.LacksItemColumn = true
	case err != nil:
		_, _ = io.Copy(io.Discard, in.File) // a browser that is still sending would not hear why
		req.refuse(err)
	case !in.DryRun:
		req.noted.Changes = staff.UploadChange(result.Added + result.Updated)
		req.note()
	}
	return show(req, "preview", "", view)
}

func (req *request) readUpload() lists.Upload {
	in := lists.Upload{
		DryRun:      req.Query("import") == "",
		SkipMissing: req.Query("skip_missing") != "",
		File:        req.Transfers.FileBody(req.w, req.r, sheet.MaxBytes),
	}
	for name, values := range req.r.URL.Query() {
		in.Choose(name, values[0])
	}
	return in
}

// columnQuestions asks for the ids, and then the others among the rest of the columns. It asks nothing where there
// is nothing to choose between.
func (req *request) columnQuestions(found sheet.Found, others []columnQuestion) []columnQuestion {
	ids := columnQuestion{Name: "column", Label: "console.lists.column"}
	for i, cell := range found.TopRow {
		if cell == "" {
			continue
		}
		number := i + 1
		ids.Columns = append(ids.Columns, columnChoice{number, cell, number == found.IDNumber})
		if number == found.IDNumber {
			continue
		}
		for n := range others {
			namesIt := func(chosen string) bool {
				chosen = strings.TrimSpace(chosen)
				return chosen == strconv.Itoa(number) || strings.EqualFold(chosen, cell)
			}
			isChosen := slices.ContainsFunc(strings.Split(req.Query(others[n].Name), ","), namesIt)
			others[n].Columns = append(others[n].Columns, columnChoice{number, cell, isChosen})
		}
	}
	if len(ids.Columns) < 2 {
		return nil
	}
	return append([]columnQuestion{ids}, others...)
}
