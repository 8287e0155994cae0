package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"dibs/internal/sale"
	"dibs/internal/staff"
	"dibs/internal/web/public"
)

// ItemTerms are the fields of an item that can be edited.
type ItemTerms struct {
	Title       field[string] `json:"title,omitempty"`
	Price       field[int64]  `json:"price,omitempty" doc:"In minor units of the sale's currency."`
	Image       field[string] `json:"image,omitempty" doc:"An http or https address."`
	Description field[string] `json:"description,omitempty" doc:"Plain text, of up to 1,000 characters."`

	Groups   field[[]string]         `json:"groups,omitempty" doc:"Only members of one of these groups may have it."`
	Limit    field[int64]            `json:"limit,omitempty" doc:"Units of this item for each buyer, within the sale's limit."`
	OpensAt  field[time.Time]        `json:"opens_at,omitempty" doc:"With closes_at, a slot inside the sale's window. Not in a draw."`
	ClosesAt field[time.Time]        `json:"closes_at,omitempty"`
	Releases field[[]public.Release] `json:"releases,omitempty" doc:"So many of its units go on sale only then. An edit must repeat the past ones."`
}

func (in *ItemTerms) apply(item *sale.Item) {
	in.Title.apply(&item.Title, "")
	in.Price.apply(&item.Price, 0)
	in.Image.apply(&item.Image, "")
	in.Description.apply(&item.Description, "")
	in.Groups.apply(&item.Groups, nil)
	in.Limit.apply(&item.Limit, 0)
	if in.Limit.value != nil && item.Limit == 0 {
		item.Limit = -1 // As with the pace, 0 must not pass for none.
	}
	in.OpensAt.apply(&item.OpensAt, time.Time{})
	in.ClosesAt.apply(&item.ClosesAt, time.Time{})
	applyList(in.Releases, &item.Releases, func(r public.Release) sale.Release { return sale.Release(r) })
}

type newItem struct {
	ID string `json:"id" doc:"1 to 64 of a-z, 0-9, - and _."`
	ItemTerms
	Stock int64     `json:"stock,omitempty" doc:"Only for a counted item."`
	Kind  sale.Kind `json:"kind,omitempty" enum:"counted,numbered,codes" doc:"The last two get their stock from an uploaded list."`
	Pick  sale.Pick `json:"pick,omitempty" enum:"in_order,random" doc:"Which of its lane's free units a winner gets."`
}

func (in newItem) item() sale.Item {
	item := sale.Item{ID: in.ID, Total: in.Stock, Kind: in.Kind, Pick: in.Pick}
	in.apply(&item)
	return item
}

// ItemPath is the input of a route under one item.
type ItemPath struct {
	SalePath
	Item string `path:"item"`
}

type restock struct {
	Add int64 `json:"add" doc:"Units to add; a negative number takes away available ones."`
}

func (s *server) itemRoutes() {
	operator(s, creating("/sales/{sale}/items", "add-item", "Add an item"), s.addItem)
	operator(s, op(http.MethodPatch, "/sales/{sale}/items/{item}", "edit-item",
		"Change the named fields of an item"), s.editItem)
	operator(s, op(http.MethodDelete, "/sales/{sale}/items/{item}", "remove-item",
		"Remove an item that no order or entry has had"), s.removeItem)
	operator(s, op(http.MethodPost, "/sales/{sale}/items/{item}/stock", "restock",
		"Add units, or take them away"), s.restock)
}

func itemReply(item string, state sale.State, err error) (*body[operatorItem], error) {
	if err != nil {
		return nil, err
	}
	return reply(viewItem(state, state.Sale.ItemIndex(item)))
}

func (s *server) addItem(ctx context.Context, in *struct {
	SalePath
	Body newItem
}) (*body[operatorItem], error) {
	noteIn(ctx).Subject = in.Body.ID
	state, err := s.admin.AddItem(ctx, in.Sale, in.Body.item())
	return itemReply(in.Body.ID, state, err)
}

func (s *server) editItem(ctx context.Context, in *struct {
	ItemPath
	Body ItemTerms
}) (*body[operatorItem], error) {
	var before sale.Item
	state, err := s.admin.EditItem(ctx, in.Sale, in.Item, func(item *sale.Item) {
		before = *item
		in.Body.apply(item)
	})
	if err == nil {
		noteIn(ctx).Changes = staff.ItemChanges(&before, &state.Sale.Items[state.Sale.ItemIndex(in.Item)], state.Sale.Currency)
	}
	return itemReply(in.Item, state, err)
}

func (s *server) removeItem(ctx context.Context, in *ItemPath) (*struct{}, error) {
	return nil, s.admin.RemoveItem(ctx, in.Sale, in.Item)
}

func (s *server) restock(ctx context.Context, in *struct {
	ItemPath
	KeyHeader
	Body restock
}) (*body[operatorItem], error) {
	noteIn(ctx).Subject = fmt.Sprintf("%s %+d", in.Item, in.Body.Add)
	state, err := s.admin.Restock(ctx, in.Sale, sale.Restock{Item: in.Item, Add: in.Body.Add, Key: in.Key})
	return itemReply(in.Item, state, err)
}
