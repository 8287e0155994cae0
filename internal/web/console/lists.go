package console

import (
	"io"
	"strconv"
	"strings"

	"dibs/internal/admin"
	"dibs/internal/lists"
	"dibs/internal/lists/sheet"
	"dibs/internal/sale"
	"dibs/internal/web"
)

func listsPage(v *visit) error {
	for _, item := range v.Sale.Items {
		action, values := v.At("/items/", item.ID), itemForm(item, v.Sale.Currency)
		for name := range values {
			v.initial[action+" "+name] = values[name]
		}
		v.initial.Set(action+" was", values.Encode())
	}
	return show(v, "lists", "Items and lists", 0)
}

func makeCodes(v *visit) error {
	count, err := wholeNumber("count", v.Form.Get("count"))
	if err == nil {
		_, err = v.Admin.MakeCodes(v.r.Context(), v.Sale.ID, sale.Restock{Item: v.r.PathValue("item"), Add: count, Key: v.nonce()})
	}
	return v.done(err, strconv.FormatInt(count, 10))
}

// upload answers with a part of a page. The browser keeps the file, and sends it for each preview and then for the import.
func upload(v *visit) error {
	in := lists.Upload{DryRun: v.Query("import") == "", Column: strings.TrimSpace(v.Query("column")), Encoding: v.Query("encoding"), File: web.FileBody(v.w, v.r, sheet.MaxBytes)}
	var result lists.Result
	var err error
	if item := v.r.PathValue("item"); item != "" {
		result, err = v.Lists.ImportUnits(v.r.Context(), v.Sale.ID, item, in)
	} else {
		result, err = v.Lists.ImportRoster(v.r.Context(), v.Sale.ID, in)
	}
	if err != nil {
		_, _ = io.Copy(io.Discard, in.File) // a browser that is still sending would not hear why
		v.Problem = v.refusal(err)
	} else if !in.DryRun {
		v.note(strconv.Itoa(result.Added+result.Updated) + " rows")
	}
	return show(v, "preview", "", struct {
		lists.Result
		Preview bool
	}{result, in.DryRun})
}

func download(v *visit) error {
	var export lists.Export
	switch list, item := v.r.PathValue("list"), v.Sale.ItemIndex(v.Query("item")); {
	case list == "orders":
		export = v.Lists.Orders(v.Sale, admin.OrderQuery{})
	case list == "roster":
		export = v.Lists.Roster(v.Sale, admin.TextPage{}, web.BaseURL(v.PublicURL, v.r))
	case list == "line":
		export = v.Lists.Entries(v.State, 0)
	case list == "units" && item >= 0:
		export = v.Lists.Units(v.Sale, item, admin.TextPage{})
	default:
		return sale.ErrNoItem
	}
	format := map[bool]sheet.Format{true: sheet.CSV, false: sheet.XLSX}[v.Query("format") == "csv"]
	return web.Download(v.w, export.Name+"."+string(format), format.ContentType(), func(w io.Writer) error { return v.Lists.Write(v.r.Context(), w, format, export) })
}
