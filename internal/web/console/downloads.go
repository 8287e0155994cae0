package console

import (
	"io"

	"dibs/internal/admin"
	"dibs/internal/lists"
	"dibs/internal/lists/sheet"
	"dibs/internal/sale"
	"dibs/internal/staff"
)

func download(req *request) error {
	var export lists.Export
	list := req.r.PathValue("list")
	item := req.Sale.ItemIndex(req.Query("item"))
	switch {
	case list == "orders":
		export = req.Lists.Orders(req.Sale, admin.OrderQuery{})
	case list == "roster":
		export = req.Lists.Roster(req.Sale, admin.TextPage{}, req.baseURL())
		req.noteAs(staff.ActionDownloadPersonalLinks)
	case list == "report":
		results, err := req.Admin.Results(req.ctx, req.State)
		if err != nil {
			return err
		}
		export = req.Lists.Results(results)
	case list == "payments":
		export = req.Lists.Payments(req.Sale, admin.PaymentQuery{})
	case list == "line":
		export = req.Lists.Entries(req.State, 0)
	case list == "units" && item >= 0:
		export = req.Lists.Units(req.Sale, item, admin.TextPage{})
	default:
		return sale.ErrNoItem
	}
	return req.sendExport(export)
}

func (req *request) sendExport(export lists.Export) error {
	format := sheet.XLSX
	if req.Query("format") == "csv" {
		format = sheet.CSV
	}
	write := func(w io.Writer) error { return req.Lists.Write(req.r.Context(), w, format, export) }
	return req.Transfers.Download(req.w, export.Name+"."+string(format), format.ContentType(), write)
}
