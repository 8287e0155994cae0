package admin

import (
	"context"

	"dibs/internal/engine/commit"
	"dibs/internal/sale"
)

// AddItem puts a further item on sale.
func (a *Admin) AddItem(ctx context.Context, id string, item sale.Item) (sale.State, error) {
	return a.engine.Submit(ctx, id, addItem{item: item})
}

type addItem struct {
	locksAllLanes
	item sale.Item
}

func (c addItem) Apply(batch *sale.Batch) error { return batch.AddItem(c.item) }

// EditItem changes how an item is offered.
func (a *Admin) EditItem(ctx context.Context, id, item string, edit func(*sale.Item)) (sale.State, error) {
	return a.engine.Submit(ctx, id, editItem{item: item, edit: edit})
}

type editItem struct {
	locksAllLanes
	item string
	edit func(*sale.Item)
}

func (c editItem) Apply(batch *sale.Batch) error { return batch.EditItem(c.item, c.edit) }

// Restock adds counted units, or takes them away.
func (a *Admin) Restock(ctx context.Context, id string, r sale.Restock) (sale.State, error) {
	return a.engine.Submit(ctx, id, restock{r})
}

type restock struct{ change sale.Restock }

func (c restock) Needs() commit.Needs           { return commit.Needs{AllLanes: true, RestockKey: c.change.Key} }
func (c restock) Apply(batch *sale.Batch) error { return batch.Restock(c.change) }

// MakeCodes adds random codes to an item.
func (a *Admin) MakeCodes(ctx context.Context, id string, r sale.Restock) (sale.State, error) {
	return a.engine.Submit(ctx, id, makeCodes{r})
}

type makeCodes struct{ change sale.Restock }

func (c makeCodes) Needs() commit.Needs {
	rows := min(max(c.change.Add, 0), sale.MaxListRows) // The rule refuses any other count.
	return commit.Needs{AllLanes: true, OwnTransaction: true, Rows: rows, RestockKey: c.change.Key}
}

func (c makeCodes) Apply(batch *sale.Batch) error { return batch.MakeCodes(c.change) }
