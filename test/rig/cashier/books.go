package cashier

import "dibs/test/faults/check"

// ReadBooks puts the records of some cashiers together, for the checker.
func ReadBooks(cashiers ...*Cashier) check.Books {
	books := check.NewBooks()
	for _, c := range cashiers {
		trades, _ := c.Books()
		for _, t := range trades {
			order := t.Order()
			if t.State == Paid {
				books.Payments[order] = append(books.Payments[order], check.Payment{Amount: t.Amount, Refunded: t.Refunded()})
			}
			if t.ExcessRefunds > 0 {
				books.ExcessRefunds[order] += t.ExcessRefunds
			}
		}
	}
	return books
}
