// Package cashier has stand-ins for Stripe, WeChat Pay and Alipay. They keep state and check signatures, and share no
// code with Dibs's gateways.
package cashier

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// State is a trade's.
type State string

// The states of a trade. A pending one was completed by a way that takes days.
const (
	Unpaid  State = "unpaid"
	Pending State = "pending"
	Paid    State = "paid"
	Closed  State = "closed"
)

// Trade is one payment. Its amounts are in the provider's smallest unit.
type Trade struct {
	// ID is the merchant's, and Handle and Ref are the provider's.
	ID, Handle, Ref string
	Kind, Currency  string
	Amount          int64
	State           State
	Deadline        time.Time
	Refunds         []Refund
	// ExcessRefunds counts those that were refused since the money had gone back already.
	ExcessRefunds int

	noticeURL, doneURL, backURL string
}

// Outcome is how a refund goes.
type Outcome string

// The outcomes. One that is refused is not kept.
const (
	Done    Outcome = "done"
	Slow    Outcome = "slow"
	Failed  Outcome = "failed"
	Refused Outcome = "refused"
)

// Refund is one of a trade's.
type Refund struct {
	ID, Ref string
	Amount  int64
	Outcome Outcome
}

// Order returns the id of the order that the merchant's id of the trade begins with.
func (t *Trade) Order() string {
	order, _, _ := strings.Cut(t.ID, "_")
	return order
}

// Refunded adds up the refunds that have not failed.
func (t *Trade) Refunded() (amount int64) {
	for _, r := range t.Refunds {
		if r.Outcome != Failed {
			amount += r.Amount
		}
	}
	return amount
}

// Fault is what goes wrong with a call.
type Fault int

// The faults.
const (
	None Fault = iota
	// Down answers 503, and does nothing.
	Down
	// Unheard acts, and hangs up with no answer.
	Unheard
	// Silent does nothing, and answers only when the caller gives up.
	Silent
)

// Notification is a request to the merchant.
type Notification struct {
	URL    string
	Header http.Header
	Body   []byte
}

// Twist makes a notification wrong, though it is signed.
type Twist struct {
	Age           time.Duration
	OtherMerchant bool
}

// Call is one that the merchant made. Its kind is start, query, close, refund or refunds.
type Call struct {
	Kind         string
	At           time.Time
	Method, Path string
	Header       http.Header
	Body         string
	// Answer is the body that it got.
	Answer string
}

// face is how one provider looks from outside. Its methods are called under the cashier's lock.
type face interface {
	kindOf(r *http.Request, body []byte) string
	answer(w http.ResponseWriter, r *http.Request, body []byte)
	// open returns the trade that a buyer's link leads to, or nil.
	open(link string) *Trade
	// notification is about a refund unless that is nil.
	notification(t *Trade, r *Refund, twist Twist) Notification
}

// Cashier is one provider.
type Cashier struct {
	*httptest.Server
	// Name is the provider's in Dibs.
	Name string
	face face

	mu     sync.Mutex
	rules  Rules
	trades map[string]*Trade
	calls  []Call
}

// Rules say how a cashier behaves. The functions may be nil.
type Rules struct {
	Now   func() time.Time
	Fault func(kind string) Fault
	// Deliver is given each notification, as a function that sends it anew. By default each is sent once, at once.
	Deliver func(send func() int)
	// Site, unless it is empty, is where notifications go, in place of the address that a trade names.
	Site    func() string
	Refunds Outcome
}

func start(name string, faceOf func(*Cashier) face) *Cashier {
	c := &Cashier{Name: name, trades: map[string]*Trade{}, rules: Rules{Now: time.Now, Refunds: Done}}
	c.face = faceOf(c)
	c.Server = httptest.NewServer(c)
	return c
}

// Close also ends the calls that hang.
func (c *Cashier) Close() {
	c.CloseClientConnections()
	c.Server.Close()
}

// Set changes the rules.
func (c *Cashier) Set(change func(*Rules)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.rules)
}

func (c *Cashier) currentRules() (rules Rules) {
	c.Set(func(r *Rules) { rules = *r })
	return rules
}

func (c *Cashier) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	kind := c.face.kindOf(r, body)
	if kind == "page" {
		c.servePage(w, r)
		return
	}
	fault := None
	if choose := c.currentRules().Fault; choose != nil {
		fault = choose(kind)
	}
	answer := httptest.NewRecorder()
	c.mu.Lock()
	if fault == None || fault == Unheard {
		c.face.answer(answer, r, body)
	}
	c.calls = append(c.calls, Call{kind, time.Now(), r.Method, r.URL.RequestURI(), r.Header, string(body), answer.Body.String()})
	c.mu.Unlock()
	switch fault {
	case Down:
		http.Error(w, "down", http.StatusServiceUnavailable)
	case Unheard:
		panic(http.ErrAbortHandler)
	case Silent:
		<-r.Context().Done()
	default:
		for name, values := range answer.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes())
	}
}

// servePage is the buyer's page at the provider.
func (c *Cashier) servePage(w http.ResponseWriter, r *http.Request) {
	link := c.URL + r.URL.RequestURI()
	t, found := c.Open(link)
	switch {
	case !found, t.Kind == "h5" && r.Referer() == "":
		http.Error(w, "bad link, or no referer", http.StatusBadRequest)
	case r.Method == http.MethodPost && c.Pay(link):
		http.Redirect(w, r, t.doneURL, http.StatusSeeOther)
	default:
		_, _ = fmt.Fprintf(w, `<!doctype html><title>Cashier</title><p>%s %d is %s</p><a id="back" href="%s">Back</a>`+
			`<form method="post"><button id="pay">Pay</button></form>`, t.Currency, t.Amount, t.State, html.EscapeString(t.backURL))
	}
}

func (c *Cashier) add(t *Trade) *Trade {
	t.State, t.Handle, t.Ref = Unpaid, "cs_"+rand.Text(), "pi_"+rand.Text()
	c.trades[t.ID], c.trades[t.Handle], c.trades[t.Ref] = t, t, t
	return t
}

func snapshot(t *Trade) Trade {
	copied := *t
	copied.Refunds = slices.Clone(t.Refunds)
	return copied
}

// Open follows a buyer's link, as far as seeing the price.
func (c *Cashier) Open(link string) (Trade, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.face.open(link); t != nil {
		return snapshot(t), true
	}
	return Trade{}, false
}

// Pay pays by a link, and reports whether that took money.
func (c *Cashier) Pay(link string) bool { return c.Move(link, Paid) }

// Move takes a trade that can still be paid to a state, and reports whether it could.
func (c *Cashier) Move(link string, to State) bool {
	c.mu.Lock()
	t := c.face.open(link)
	moves := t != nil && (t.State == Pending || (t.State == Unpaid && c.rules.Now().Before(t.Deadline)))
	if moves {
		t.State = to
	}
	c.mu.Unlock()
	if moves {
		c.deliver(t.ID, "")
	}
	return moves
}

// refund makes one unless it is a repeat. It returns nil if it is refused.
func (c *Cashier) refund(t *Trade, id string, amount int64) *Refund {
	if at := slices.IndexFunc(t.Refunds, func(r Refund) bool { return r.ID == id }); at >= 0 {
		return &t.Refunds[at]
	}
	if t.Refunded()+amount > t.Amount {
		t.ExcessRefunds++
		return nil
	}
	if t.State != Paid || amount < 1 || c.rules.Refunds == Refused {
		return nil
	}
	t.Refunds = append(t.Refunds, Refund{id, "re_" + rand.Text(), amount, c.rules.Refunds})
	return &t.Refunds[len(t.Refunds)-1]
}

// RefundInDashboard makes a refund that the merchant's program did not ask for, whatever has gone back already.
func (c *Cashier) RefundInDashboard(id string, amount int64) {
	r := Refund{"dashboard" + rand.Text(), "re_" + rand.Text(), amount, Done}
	c.Set(func(*Rules) { c.trades[id].Refunds = append(c.trades[id].Refunds, r) })
	c.deliver(id, r.Ref)
}

// SettleRefund gives a trade's latest refund an outcome.
func (c *Cashier) SettleRefund(id string, outcome Outcome) {
	var ref string
	c.Set(func(*Rules) {
		last := &c.trades[id].Refunds[len(c.trades[id].Refunds)-1]
		last.Outcome, ref = outcome, last.Ref
	})
	c.deliver(id, ref)
}

func (c *Cashier) deliver(id, refundRef string) {
	send := func() int {
		t := c.Trade(id)
		var about *Refund
		if at := slices.IndexFunc(t.Refunds, func(r Refund) bool { return r.Ref == refundRef }); at >= 0 {
			about = &t.Refunds[at]
		}
		return c.Send(c.Notification(t, about, Twist{}))
	}
	if deliver := c.currentRules().Deliver; deliver != nil {
		deliver(send)
	} else {
		send()
	}
}

// Notification signs one about a trade as it is given, or about a refund unless that is nil.
func (c *Cashier) Notification(t Trade, r *Refund, twist Twist) Notification {
	n := c.face.notification(&t, r, twist)
	n.URL = t.noticeURL
	if site := c.currentRules().Site; site != nil {
		n.URL = site() + "/v1/payments/" + c.Name
	}
	return n
}

// Send returns the status of the answer, or 0 if there was none or it was not the word that Alipay wants.
func (c *Cashier) Send(n Notification) int {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, n.URL, bytes.NewReader(n.Body))
	if err != nil {
		return 0
	}
	req.Header = n.Header
	resp, err := c.Client().Do(req)
	if err != nil {
		return 0
	}
	defer func() { _ = resp.Body.Close() }()
	if answer, _ := io.ReadAll(resp.Body); resp.StatusCode == http.StatusOK && string(answer) != "success" {
		return 0
	}
	return resp.StatusCode
}

// Trade returns the one with any of its ids.
func (c *Cashier) Trade(id string) (t Trade) {
	c.Set(func(*Rules) { t = snapshot(c.trades[id]) })
	return t
}

// Books returns every trade, and how many refunds were asked for beyond what was paid.
func (c *Cashier) Books() (trades []Trade, excess int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, t := range c.trades {
		if id == t.ID {
			trades = append(trades, snapshot(t))
			excess += t.ExcessRefunds
		}
	}
	return trades, excess
}

// Calls returns those of some kinds, which have spaces between them.
func (c *Cashier) Calls(kinds string) []Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.calls), func(call Call) bool { return !slices.Contains(strings.Fields(kinds), call.Kind) })
}
