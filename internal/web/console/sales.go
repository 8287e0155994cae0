package console

import (
	"slices"

	"dibs/internal/admin"
	"dibs/internal/sale"
)

const salesPerPage = 50

func salesPage(req *request) error {
	if req.IsTill() {
		return tillChoicePage(req)
	}
	req.initial.Set("q", req.Param("q"))
	states, err := req.salesAfter(req.Query("after"), salesPerPage+1)
	if err != nil {
		return err
	}
	next := ""
	if len(states) > salesPerPage {
		states = states[:salesPerPage]
		next = states[salesPerPage-1].Sale.ID
	}
	return show(req, "sales", "console.sales", struct {
		States []sale.State
		Next   string
	}{states, next})
}

// salesAfter lists those that match the page's search, if it has one.
func (req *request) salesAfter(after string, limit int) (states []sale.State, err error) {
	if req.Param("q") == "" {
		return req.Admin.Sales(req.ctx, after, limit)
	}
	names, err := req.Admin.SaleNames(req.ctx, req.Param("q"))
	names = slices.DeleteFunc(names, func(name admin.SaleName) bool { return name.ID <= after })
	for _, name := range names[:min(len(names), limit)] {
		state, err := req.Admin.Sale(req.ctx, name.ID)
		if err != nil {
			return nil, err
		}
		states = append(states, state)
	}
	return states, err
}
