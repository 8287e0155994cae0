package test

import (
	"net/http"
	"regexp"
	"testing"
	"time"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

// oldLedger is a ledger that a release has filled with every kind of thing, and what people kept from that time.
type oldLedger struct {
	*cluster
	sales []string
	// answers are to requests that change nothing, such as reads and repeats.
	answers []exchange
	repeats []client.Request

	held, expired, heldCode, aheadOfLine, undelivered client.Order

	roster      map[string]member
	unusedToken string
	commitment  string
	hook        *receiver
	signedIn    *operator
	invitation  string
}

type exchange struct {
	request client.Request
	reply   client.Reply
}

func fillWithRelease(t *testing.T, ledger rig.Kind, release string) *oldLedger {
	// Without it, personal links would name each node's own port.
	flags := []string{"--public-url", "https://shop.example"}
	old := &oldLedger{cluster: start(t, setup{ledger: ledger, processes: true, release: release, flags: flags})}
	old.fillShop()
	old.fillLockers()
	old.fillVouchers()
	old.fillLines()
	old.fillErased()
	old.fillConsole()
	old.fillWebhook()
	old.recordAnswers()
	return old
}

func (old *oldLedger) create(sale string, stock int, fields ...string) {
	old.t.Helper()
	old.expect("201", old.admin(http.MethodPost, "/sales", old.saleJSON(sale, stock, fields...)))
	old.sales = append(old.sales, sale)
}

// repeatable sends a request now, and again when the answers are recorded and checked.
func (old *oldLedger) repeatable(want string, request client.Request) client.Reply {
	old.t.Helper()
	old.repeats = append(old.repeats, request)
	return old.expect(want, old.insist(request))
}

func (old *oldLedger) winIn(sale, buyer string) client.Order {
	old.t.Helper()
	return old.repeatable("201 won", claimIn(sale, buyer, "key-of-"+buyer, "")).Answer().Order
}

func (old *oldLedger) awaitWin(sale, buyer string) {
	old.t.Helper()
	rig.Await(old.t, buyer+" is served", func() bool { return told(old.me(sale, buyer)) == "200 won" })
}

func (old *oldLedger) available(sale string) int64 {
	s, err := old.next().Sale(old.t.Context(), sale)
	rig.Need(old.t, err)
	return s.Items[0].Available
}

// drawNow brings a draw forward, and waits until its winners have all of the stock.
func (old *oldLedger) drawNow(sale string) {
	old.t.Helper()
	old.expect("200", old.admin(http.MethodPatch, "/sales/"+sale, `{"opens_at": `+fromNow(500*time.Millisecond)+`}`))
	old.drawn(sale)
	rig.Await(old.t, "the winners are served", func() bool { return old.available(sale) == 0 })
}

// fillShop makes a counted sale with lanes, which has an order of every status.
func (old *oldLedger) fillShop() {
	old.create("shop", 0, `"lanes": 4, "limit": 2, "hold_seconds": 3600, "currency": "JPY", "title": "春の靴"`,
		`"time_zone": "Asia/Tokyo", "items": [{"id": "shoe", "price": 500, "stock": 30}]`)
	restock := adminRequest(http.MethodPost, "/sales/shop/items/shoe/stock", `{"add": 10}`)
	restock.Key = "delivery-1"
	old.repeatable("200", restock)

	old.held = old.winIn("shop", "holds")
	old.act(old.winIn("shop", "pays").ID, "confirm", `{"payment_ref": "p1", "amount": 500}`)
	old.act(old.winIn("shop", "cancels").ID, "cancel", `{"restock": false}`)
	late := old.act(old.winIn("shop", "pays-late").ID, "cancel", "")
	if got := old.act(late.ID, "confirm", `{"payment_ref": "p2"}`); got.Status != "refund_due" {
		old.t.Fatalf("a late payment gives %+v", got)
	}
	old.expired = old.winIn("shop", "lapses")
	rig.Await(old.t, "the hold is cut short", func() bool {
		soon := `{"expires_at": ` + fromNow(300*time.Millisecond) + `}`
		return old.do(orderRequest(old.expired.ID, "extend", soon)).Status == http.StatusOK
	})
	rig.Await(old.t, "the hold has lapsed", func() bool { return old.order(old.expired.ID).Status == "expired" })

	old.expect("201", old.admin(http.MethodPost, "/sales/shop/orders", `{"buyer": "assigned", "quantity": 2}`))
	old.repeatable("409 limit_reached", claimIn("shop", "assigned", "one-more", ""))
	old.repeatable("422 key_reused", claimIn("shop", "pays", "key-of-pays", `{"quantity": 2}`))
}

// fillLockers makes a numbered sale for a roster.
func (old *oldLedger) fillLockers() {
	old.create(drop, 0, `"audience": "roster", "items": [{"id": "shoe", "kind": "numbered"}]`)
	old.expect("200", old.admin(http.MethodPost, unitsPath, "locker,floor\nA-1,1\nA-2,1\nA-3,2\nA-4,2\n"))
	old.expect("200", old.retire("A-2", true))
	old.roster = old.enrol("buyer,name,code\nann,安,\nbob,Bob,my-own-code-421\ncat,,\ndan,,")
	old.repeatable("201 won", claimWith(old.token("ann", old.roster["ann"].Code)))
	old.unusedToken = old.token("bob", old.roster["bob"].Code)
	revoked := old.token("dan", old.roster["dan"].Code)
	old.expect("200", old.admin(http.MethodPost, rosterPath+"/dan/renew", ""))
	old.repeatable("401 unauthorized", claimWith(revoked))
}

func (old *oldLedger) fillVouchers() {
	old.create("vouchers", 0, `"hold_seconds": 3600, "items": [{"id": "shoe", "kind": "codes"}]`)
	const codes = "code,pin\nCODE-1,11\nCODE-2,22\nCODE-3,33\n"
	old.expect("200", old.admin(http.MethodPost, "/sales/vouchers/items/shoe/units", codes))
	old.act(old.winIn("vouchers", "ann").ID, "confirm", "")
	old.heldCode = old.winIn("vouchers", "bob")
}

// fillLines makes a waiting list, a draw that has been made, and one that has not.
func (old *oldLedger) fillLines() {
	old.create("waitlist", 1, `"waitlist": true`)
	old.aheadOfLine = old.winIn("waitlist", "first")
	old.expect("202 waiting", old.insist(claimIn("waitlist", "leaves", "", "")))
	old.repeatable("202 waiting", claimIn("waitlist", "second", "", ""))
	old.repeatable("202 waiting", claimIn("waitlist", "third", "", ""))
	old.expect("204", old.do(leave("waitlist", "leaves")))

	old.create("drawn", 2, old.drawIn(time.Hour), `"waitlist": true`)
	old.create("undrawn", 2, old.drawIn(time.Hour))
	for n := range 5 {
		old.repeatable("202 waiting", claimIn("drawn", buyer(n), "", ""))
		old.commitment = old.repeatable("202 waiting", claimIn("undrawn", buyer(n), "", "")).Answer().Commitment
	}
	old.drawNow("drawn")
}

func (old *oldLedger) fillErased() {
	old.create("erased", 5)
	old.expect("201 won", old.insist(claimIn("erased", "private", "", "")))
	old.expect("200", old.admin(http.MethodPatch, "/sales/erased", `{"closes_at": `+old.clock.in(-time.Minute)+`}`))
	old.expect("200", old.admin(http.MethodPost, "/sales/erased/erase", ""))
	old.repeatable("409 conflict", adminRequest(http.MethodPatch, "/sales/erased", `{"closes_at": null}`))
}

func (old *oldLedger) fillConsole() {
	welcome := regexp.MustCompile(`/admin/welcome\?ticket=\w+`)
	log := old.nodes[0].process.Log
	rig.Await(old.t, "the set-up link is printed", func() bool { return welcome.MatchString(log()) })
	old.signedIn = old.welcomed(welcome.FindString(log()), "olga")
	old.invitation = welcome.FindString(old.signedIn.post("/admin/people", "name", "sam", "role", "staff").page)
}

// fillWebhook leaves one failure, which is not due again while the test runs.
func (old *oldLedger) fillWebhook() {
	old.hook = old.receiver()
	old.hook.answerWith(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "3600")
		refuse(w, r)
	})
	old.undelivered = old.winIn("shop", "unheard-of")
	old.failed(old.hook, 1)
}

func (old *oldLedger) recordAnswers() {
	read := func(path string) client.Request { return adminRequest(http.MethodGet, path, "") }
	public := func(path string) client.Request { return client.Request{Method: http.MethodGet, Path: path} }
	reads := []client.Request{
		read("/sales"), read("/events"), read("/webhooks"), read("/webhooks/" + old.hook.ID + "/failures"),
		read(rosterPath), read(unitsPath), read("/sales/vouchers/items/shoe/units"),
		public("/v1/sales/drawn/draw"), public("/v1/sales/undrawn/draw"),
		meRequest("shop", "lapses"), meRequest("vouchers", "ann"), meRequest("waitlist", "leaves"),
	}
	for _, sale := range old.sales {
		path := "/sales/" + sale
		reads = append(reads, read(path), read(path+"/orders"), read(path+"/entries"))
		reads = append(reads, public("/v1"+path), public("/v1"+path+"/status"))
	}
	// A new process has nothing cached, so it answers from the ledger, as the next version will.
	old.restart()
	for _, request := range reads {
		reply := old.do(request)
		if reply.Status != http.StatusOK {
			old.t.Fatalf("%s gives %s", request.Path, reply.Body)
		}
		old.answers = append(old.answers, exchange{request, reply})
	}
	for _, request := range old.repeats {
		old.answers = append(old.answers, exchange{request, old.insist(request)})
	}
}
