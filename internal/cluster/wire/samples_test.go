package wire

import (
	"time"

	"dibs/internal/engine/relay"
	"dibs/internal/sale"
)

// The files in testdata are these samples as release 2317b57 wrote them.

func minute(n int) time.Time { return time.Date(2026, 12, 1, 10, n, 0, 0, time.UTC) }

func sampleClaims() []sale.Claim {
	who := sale.Identity{Buyer: "学生-7", Scope: sale.TokenScope{Sale: 1<<63 - 1, CodeID: 12}}
	request := sale.Request{Identity: who, Item: "locker", Quantity: 2, Key: "key-1"}
	return []sale.Claim{{Request: request, ID: "01K0000000000000000000000A", ArrivedAt: minute(1)}}
}

func sampleVerdicts() []Verdict {
	order := sale.Order{
		ID: "01K0000000000000000000000A", SaleID: "drop", Item: "locker", Buyer: "学生-7", Key: "key-1",
		Quantity: 2, Amount: 1998, Currency: "CNY", Status: sale.StatusConfirmed,
		Lane: 3, Serial: 4, Limit: 5, Assigned: true, Retired: true,
		CreatedAt: minute(2), ExpiresAt: minute(3), EndedAt: minute(4), PaidAt: minute(5), PaymentRef: "pay-1",
		Shown: []sale.ShownUnit{{Label: "A-101", Details: []sale.Detail{{Name: "Floor", Value: "1"}}}},
	}
	receipt := &sale.Receipt{Number: 6, Position: 7, Quantity: 8, Item: "locker", Commitment: "c0ffee"}
	refusal := &sale.Error{
		Code: sale.CodeSoldOut, Message: sale.Verbatim("This item is sold out."),
		Field: "item", MayReturn: true, RetryAfter: time.Second,
	}
	return []Verdict{
		{".won", relay.Result{Outcome: sale.Outcome{Order: order, Repeat: true}}},
		{".waiting", relay.Result{Outcome: sale.Outcome{Receipt: receipt}}},
		{".refused", relay.Result{Refusal: refusal}},
		{".undecided", relay.Result{}},
	}
}

func sampleCounts() sale.Counts {
	items := []sale.ItemCount{{ID: "locker", Available: 3, Held: 4, Serving: 5}}
	return sale.Counts{SaleID: "drop", Sale: 1<<63 - 1, Version: 9, Lanes: 2, Drawn: true, Items: items}
}

func sampleRoute() relay.Route {
	return relay.Route{SaleID: "drop", Sale: 1<<63 - 1, Lane: 1, Lanes: 2}
}

func sampleState() sale.State {
	terms := sale.Terms{
		Title: "春", Description: "Lockers", Image: "https://shop.example/a.png", Notice: "Bring a lock",
		OpensAt: minute(10), ClosesAt: minute(11), TimeZone: "Asia/Shanghai", Limit: 2, Paused: true,
		HoldSeconds: 600, Currency: "CNY", CheckoutURL: "https://shop.example/pay", SignInURL: "https://shop.example/in",
		Audience: sale.AudienceRoster, EntryOpensAt: minute(9), Pace: 0.5, Waitlist: true,
	}
	locker := sale.Item{
		ID: "locker", Title: "Locker", Price: 999, Total: 10, Kind: sale.KindNumbered, Pick: sale.PickRandom, Columns: "Floor\tRoom",
	}
	ended := sale.BulkEnd{From: 1, Last: 2, Reason: sale.CodeSoldOut, Serial: 3, At: minute(13)}
	line := sale.Line{
		Entries: 9, Entrants: 8, Drawn: true, Paced: minute(14),
		Items: []sale.ItemLine{{Positions: 7, Serving: 6, Buckets: []sale.Bucket{{Quantity: 1, Waiting: 5, Ended: ended}}}},
	}
	stock := sale.Stock{Available: 1, Held: 2, Confirmed: 3, Retired: 4, MinSortKey: 5}
	return sale.State{
		Sale: &sale.Sale{
			Key: 1<<63 - 1, ID: "drop", Rehearsal: true, Lanes: 2, Serial: 3, Revision: 4,
			Commitment: "c0ffee", Erased: true, Members: 5, Terms: terms, Items: []sale.Item{locker},
		},
		Lanes: []sale.Lane{{Number: 1, Version: 9, Serial: 8, ResumedAt: minute(12), Stock: []sale.Stock{stock}, Line: line}},
	}
}
