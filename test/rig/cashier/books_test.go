package cashier

import (
	"strings"
	"testing"

	"dibs/internal/tools/client"
)

// The cashier refuses the second refund, so the sums are right and only its count can show the attempt.
func TestTheCheckerCatchesARefundTooMany(t *testing.T) {
	c := Stripe()
	t.Cleanup(c.Close)
	trade := c.add(&Trade{ID: "order_1", Amount: 100})
	trade.State = Paid
	cancelled := []client.Order{{ID: "order", Buyer: "ann", Status: "cancelled", Amount: 100}}

	c.refund(trade, "first", 100)
	c.refund(trade, "first", 100)
	if found := ReadBooks(c).Compare(cancelled); len(found) > 0 {
		t.Fatalf("a refund and its repeat give %v", found)
	}

	c.refund(trade, "second", 100)
	found := ReadBooks(c).Compare(cancelled)
	if len(found) != 1 || found[0].Buyer != "ann" || !strings.Contains(found[0].Cause, "beyond what was paid") {
		t.Errorf("a second refund gives %v", found)
	}
}
