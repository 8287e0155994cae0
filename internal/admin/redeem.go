package admin

import (
	"context"
	"strings"
	"sync/atomic"

	"dibs/internal/engine"
	"dibs/internal/sale"
)

// maxTillSales is more than a till can choose from.
const maxTillSales = 50

type redeemLedger interface {
	// OrdersWithPassLike reads the orders that have a pass with the same sale.LooseCode.
	OrdersWithPassLike(ctx context.Context, key sale.Key, code string) ([]sale.Order, error)
	// UnitsLabelled reads the units with one label among some items.
	UnitsLabelled(ctx context.Context, key sale.Key, items []int64, label string) ([]*sale.Unit, error)
	// SalesWithTill lists those that open last.
	SalesWithTill(ctx context.Context, limit int) ([]*sale.Sale, error)
}

// ScanCounts count this node's answers to tills.
type ScanCounts struct{ Accepted, Refused, Unknown atomic.Int64 }

// SalesWithTill lists the sales whose passes a till can take.
func (a *Admin) SalesWithTill(ctx context.Context) ([]*sale.Sale, error) {
	ctx, cancel := context.WithTimeout(ctx, engine.ListTimeout)
	defer cancel()
	return a.ledger.SalesWithTill(ctx, maxTillSales)
}

// Redeem uses up a pass. A refusal comes with the pass and its order, if they were found.
func (a *Admin) Redeem(ctx context.Context, saleID string, scan sale.Scan) (sale.Match, error) {
	match, err := a.changePass(ctx, saleID, passChange{scan: scan})
	switch {
	case err == nil:
		a.Scans.Accepted.Add(1)
	case sale.CodeOf(err) == sale.CodeConflict:
		a.Scans.Refused.Add(1)
	case sale.CodeOf(err) == sale.CodeNotFound:
		a.Scans.Unknown.Add(1)
	}
	return match, err
}

// Unredeem makes a pass good again. With onlyOwn, it undoes nothing but the scan that had the same till and key.
func (a *Admin) Unredeem(ctx context.Context, saleID string, scan sale.Scan, onlyOwn bool) (sale.Match, error) {
	return a.changePass(ctx, saleID, passChange{scan: scan, undoes: true, onlyOwn: onlyOwn})
}

// UnredeemOrder is Unredeem for somebody who has the order in front of them.
func (a *Admin) UnredeemOrder(ctx context.Context, id, code string) (sale.Order, error) {
	return a.changeOrder(ctx, id, passChange{scan: sale.Scan{Code: code}, undoes: true})
}

func (a *Admin) changePass(ctx context.Context, saleID string, change passChange) (sale.Match, error) {
	change.scan.Code = strings.TrimSpace(change.scan.Code)
	if err := change.scan.Check(); err != nil {
		return sale.Match{}, err
	}
	s, err := a.engine.SaleIf(ctx, saleID, func(s *sale.Sale) bool { return s.Redeem })
	if err == nil && !s.Redeem {
		err = sale.ErrNoTill
	}
	if err != nil {
		return sale.Match{}, err
	}
	matches, err := a.Passes(ctx, s, change.scan.Code)
	if err != nil {
		return sale.Match{}, err
	}
	match, err := change.scan.Pick(matches, change.undoes)
	if err != nil {
		return sale.Match{}, err
	}
	change.scan.Code = match.Pass.Code
	order, err := a.engine.ChangeOrder(ctx, match.Order, change)
	if err != nil {
		return match, err
	}
	changed := sale.Match{Order: order, Pass: match.Pass, WasUsed: match.Pass.IsUsed()}
	// An order from before its sale had a till may still have no passes.
	if pass, found := order.Pass(match.Pass.Code); found {
		changed.Pass = pass
	}
	return changed, nil
}

// Passes finds those that a code means exactly, or else loosely.
func (a *Admin) Passes(ctx context.Context, s *sale.Sale, code string) ([]sale.Match, error) {
	ctx, cancel := context.WithTimeout(ctx, engine.ListTimeout)
	defer cancel()
	orders, err := a.ledger.OrdersWithPassLike(ctx, s.Key, code)
	if err != nil {
		return nil, err
	}
	exact, loose := sale.Matches(code, orders)
	if len(exact) > 0 {
		return exact, nil
	}
	// A voucher that is no pass yet is still meant, and not another that looks like it.
	vouchers, err := a.ledger.UnitsLabelled(ctx, s.Key, itemsOfCodes(s), code)
	if err != nil || len(vouchers) == 0 {
		return loose, err
	}
	for _, voucher := range vouchers {
		if voucher.Owner != "" {
			order, err := a.engine.Order(ctx, voucher.Owner)
			return []sale.Match{{Order: order, Pass: sale.Pass{Code: code, IsVoucher: true}}}, err
		}
	}
	if vouchers[0].Spent {
		return nil, sale.ErrCancelledCode
	}
	return nil, nil
}

func itemsOfCodes(s *sale.Sale) (indexes []int64) {
	for index, item := range s.Offered() {
		if item.Kind == sale.KindCodes {
			indexes = append(indexes, int64(index))
		}
	}
	return indexes
}

type passChange struct {
	locksOrdersLane
	scan            sale.Scan
	undoes, onlyOwn bool
}

func (c passChange) Apply(batch *sale.Batch, order *sale.Order) error {
	if c.undoes {
		return batch.Unredeem(order, c.scan, c.onlyOwn)
	}
	return batch.Redeem(order, c.scan)
}
