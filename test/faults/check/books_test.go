package check

import (
	"strings"
	"testing"

	"dibs/internal/tools/client"
)

func TestTheBooksMustMatchTheOrders(t *testing.T) {
	kept, returned := Payment{Amount: 100}, Payment{Amount: 100, Refunded: 100}
	for name, test := range map[string]struct {
		// status is empty for an order that the ledger lacks, and want if all is well.
		status, want string
		payments     []Payment
		excess       int
	}{
		"paid once":             {status: "confirmed", payments: []Payment{kept}},
		"paid twice, once back": {status: "confirmed", payments: []Payment{kept, returned}},
		"cancelled and back":    {status: "cancelled", payments: []Payment{returned}},
		"never paid":            {status: "confirmed", want: "keep 0"},
		"paid twice":            {status: "confirmed", payments: []Payment{kept, kept}, want: "keep 200"},
		"cancelled and kept":    {status: "cancelled", payments: []Payment{kept}, want: "keep 100"},
		"refunded twice":        {status: "cancelled", payments: []Payment{{Amount: 100, Refunded: 200}}, want: "keep -100"},
		"still held":            {status: "held", want: "is held"},
		"still due":             {status: "refund_due", payments: []Payment{returned}, want: "is refund_due"},
		"not in the ledger":     {payments: []Payment{kept}, want: "the ledger lacks"},
		"a refund too many":     {status: "cancelled", payments: []Payment{returned}, excess: 1, want: "beyond what was paid"},
	} {
		t.Run(name, func(t *testing.T) {
			books := NewBooks()
			books.Payments["o"] = test.payments
			books.ExcessRefunds["o"] = test.excess
			var orders []client.Order
			if test.status != "" {
				orders = []client.Order{{ID: "o", Status: test.status, Amount: 100}}
			}
			found := books.Compare(orders)
			if test.want == "" && len(found) == 0 {
				return
			}
			if test.want == "" || len(found) != 1 || !strings.Contains(found[0].Cause, test.want) {
				t.Errorf("got %v, want %q", found, test.want)
			}
		})
	}
}
