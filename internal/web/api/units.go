package api

import (
	"context"
	"net/http"

	"dibs/internal/admin"
	"dibs/internal/lists"
	"dibs/internal/sale"
	"dibs/internal/staff"
	"dibs/internal/web/public"
)

type unit struct {
	Label     string         `json:"label"`
	Status    sale.UnitState `json:"status"`
	Retired   bool           `json:"retired"`
	Scheduled bool           `json:"scheduled,omitempty" doc:"It is retired only until a release."`
	Order     *string        `json:"order"`
	Details   details        `json:"details"`
}

func viewUnit(item sale.Item, u *sale.Unit) unit {
	return unit{
		u.Label, u.State(), u.State() == sale.UnitRetired, u.IsScheduled(), public.OrNull(u.Owner), item.Describe(u).Details,
	}
}

type unitList struct {
	Units []unit  `json:"units" nullable:"false"`
	Next  *string `json:"next"`
}

type retirement struct {
	Retired bool `json:"retired"`
}

type newCodes struct {
	Count int64 `json:"count" doc:"Up to 200,000 at a time."`
}

type unitUpload struct {
	ItemPath
	UploadInput
}

type itemsUpload struct {
	SalePath
	UploadInput
	ItemColumn string `query:"item_column" required:"true" doc:"The heading or number of the column that names each unit's item, by its id or title."`
}

// UnitPath is the input of a route under one unit.
type UnitPath struct {
	ItemPath
	Label string `path:"label"`
}

func (s *server) unitRoutes() {
	upload[itemsUpload](s, op(http.MethodPost, "/sales/{sale}/units", "upload-items",
		"Add the units of several numbered items from one file, and make those that are new"), s.uploadItems)
	const units = "/sales/{sale}/items/{item}/units"
	upload[unitUpload](s, op(http.MethodPost, units, "upload-units",
		"Add units from a CSV, text or XLSX file"), s.uploadUnits)
	listing(s, op(http.MethodGet, units, "list-units", "List an item's units by label"), s.listUnits)
	operator(s, op(http.MethodDelete, units, "remove-units",
		"Remove all units of an item that no order has had"), s.removeUnits)
	operator(s, op(http.MethodDelete, units+"/{label}", "remove-unit", "Remove a unit that no order has had"), s.removeUnit)
	operator(s, op(http.MethodPatch, units+"/{label}", "retire-unit",
		"Withhold a free unit, or put it back"), s.retireUnit)
	operator(s, op(http.MethodPost, "/sales/{sale}/items/{item}/codes", "make-codes", "Add random codes"), s.makeCodes)
}

func (s *server) uploadUnits(r *http.Request, in lists.Upload) (lists.Result, error) {
	return s.lists.ImportUnits(r.Context(), r.PathValue("sale"), r.PathValue("item"), in)
}

func (s *server) uploadItems(r *http.Request, in lists.Upload) (lists.Result, error) {
	return s.lists.ImportItems(r.Context(), r.PathValue("sale"), in)
}

func (s *server) removeUnits(ctx context.Context, in *ItemPath) (*struct{}, error) {
	return nil, s.admin.RemoveUnits(ctx, in.Sale, in.Item)
}

func (s *server) removeUnit(ctx context.Context, in *UnitPath) (*struct{}, error) {
	s.noteUnit(ctx, in)
	return nil, s.admin.RemoveUnit(ctx, in.Sale, in.Item, in.Label)
}

func (s *server) listUnits(ctx context.Context, in *struct {
	ItemPath
	ExportPage
	Label string `query:"label"`
}) (list[unitList], error) {
	state, err := s.admin.Sale(ctx, in.Sale)
	if err != nil {
		return list[unitList]{}, err
	}
	item := state.Sale.ItemIndex(in.Item)
	if item < 0 {
		return list[unitList]{}, sale.ErrNoItem
	}
	after, err := readTextCursor(in.After)
	if err != nil {
		return list[unitList]{}, err
	}
	query := admin.TextPage{After: after, Only: in.Label, Limit: in.Limit + 1}
	view := func(u *sale.Unit) unit { return viewUnit(state.Sale.Items[item], u) }
	return list[unitList]{
		format: in.Format,
		page: func(string) (unitList, error) {
			units, err := s.admin.Units(ctx, state.Sale, item, query)
			units, next := trimPage(units, in.Limit, func(u *sale.Unit) string { return textCursor(u.Label) })
			return unitList{views(units, view), next}, err
		},
		export: func(string) lists.Export { return s.lists.Units(state.Sale, item, query) },
	}, nil
}

func (s *server) retireUnit(ctx context.Context, in *struct {
	UnitPath
	Body retirement
}) (*body[unit], error) {
	s.noteUnit(ctx, &in.UnitPath)
	noteIn(ctx).Changes = staff.RetirementChange(in.Body.Retired)
	item, u, err := s.admin.Retire(ctx, in.Sale, in.Item, in.Label, in.Body.Retired)
	if err != nil {
		return nil, err
	}
	return reply(viewUnit(item, &u))
}

func (s *server) makeCodes(ctx context.Context, in *struct {
	ItemPath
	KeyHeader
	Body newCodes
}) (*body[operatorItem], error) {
	noteCount(ctx, in.Body.Count)
	state, err := s.admin.MakeCodes(ctx, in.Sale, sale.Restock{Item: in.Item, Add: in.Body.Count, Key: in.Key})
	return itemReply(in.Item, state, err)
}
