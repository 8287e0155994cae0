package jobs

// Hold says where to find a held order.
type Hold struct {
	ID, SaleID, Buyer string
	Lane              int
}
