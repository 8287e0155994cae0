// Package check compares what clients heard with the ledger and the event feed.
// It knows the API's rules, and shares no code with the server.
package check

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"dibs/internal/tools/client"
)

// Kind is what a request asked for.
type Kind string

// The kinds of request.
const (
	Claim  Kind = "claim"
	Me     Kind = "me"
	Pay    Kind = "pay"
	Cancel Kind = "cancel"
	Leave  Kind = "leave"
	// Checkout starts a payment at a provider, whereas Pay is the shop's word that it has the money.
	Checkout Kind = "checkout"
)

// Call is one request by a buyer, or by the shop for them, with its answer. All times are on one machine's clock.
type Call struct {
	Kind        Kind
	Node, Buyer string
	Sent, Heard time.Time
	// A claim has an item, a quantity and perhaps a key. A payment or a cancel has the id of its order.
	Item, Key, Target string
	Quantity          int64
	// Choices, unless it is nil, takes the place of Item.
	Choices []string
	// A checkout names a Provider, and is given a Link.
	Provider, Link string

	// Status is 0 if there was no answer, as when the buyer HungUp. GaveUp says that they had repeated it for minutes.
	Status         int
	HungUp, GaveUp bool
	State, Code    string
	RetryAfter     bool
	Entry          int64
	Orders         []client.Order
	// Resent says that the HTTP client sent it again by itself, so an earlier sending had no answer.
	Resent bool
}

// mayHaveWonUnheard reports whether an order may come of a claim whose answer told of none.
func (c *Call) mayHaveWonUnheard() bool {
	// A node that is busy does not look for what the earlier sending won.
	busyAtRepeat := c.Resent && c.Status == http.StatusTooManyRequests
	return c.Status == 0 || c.Status == http.StatusAccepted || c.Status == http.StatusServiceUnavailable || busyAtRepeat
}

// Undecided reports whether the answer asks for the request again, or is missing.
func (c *Call) Undecided() bool {
	return c.Status == 0 || c.Status == http.StatusTooManyRequests || c.Status == http.StatusServiceUnavailable || c.State == "queued"
}

const clock = "15:04:05.000"

func (c *Call) String() string {
	text := fmt.Sprintf("%s–%s %s: %s %s%s×%d %s → %d %s %s", c.Sent.UTC().Format(clock), c.Heard.UTC().Format(clock), c.Node, c.Kind, strings.Join(c.asked(), ">"), c.Target, c.Quantity, c.Key, c.Status, c.State, c.Code)
	if c.Resent {
		text += " (sent again)"
	}
	for _, o := range c.Orders {
		text += fmt.Sprintf(" [%s %s %s]", o.ID, o.Status, o.Units)
	}
	return text
}

// Event is one from the feed. It was committed between its At and Seen.
type Event struct {
	client.Event
	Seen time.Time
}

// Supply is stock that was added between two times.
type Supply struct {
	Item        string
	Units       int64
	Sent, Heard time.Time
}

// Stored is an order's row in the ledger.
type Stored struct {
	ID, Buyer, Item, Key, Status string
	Quantity                     int64
}

// Sale is the evidence about a sale that was sold to its last unit.
type Sale struct {
	ID    string
	Limit int64
	// Numbered and Codes say that the units have labels. A code that was shown never goes to another.
	Numbered, Codes bool
	// The operator began to pause it at Pausing, knew it open again at Resumed, and began to close it at Closing.
	Pausing, Resumed, Closing time.Time
	Supply                    []Supply
	Calls                     []*Call
	Events                    []Event
	Orders                    []Stored
	Scans                     []Scans
	SignIns                   []SignIn
	// Entrants has the buyer of each entry in the ledger, by number.
	Entrants map[int64]string
	// Members are the buyers in the sale's group. With early access they start at MembersOpen, and others at Opens.
	Members            map[string]bool
	MembersOpen, Opens time.Time
	// Rules is by item. A release is a Supply.
	Rules map[string]Rules
	// Money is nil unless the sale charges through providers, and Mail unless it mails its results.
	Money *Money
	Mail  *Mail
	// Beacon is nil unless the sale is a draw that has one.
	Beacon *Beacon
}

// Fault is something that was done to a part, from its beginning until the part was back.
type Fault struct {
	Kind, Part string
	// At is the place in a read or a transaction, for a fault at the store's boundary.
	At string
	// Name tells two of a part apart. It is a Call's Node, for one that takes requests.
	Name       string
	Begin, End time.Time
	// InFlight counts the claims that were waiting for an answer at its beginning.
	InFlight int64
}

func (f Fault) String() string {
	return fmt.Sprintf("%s–%s %s %s, with %d claims in flight",
		f.Begin.UTC().Format(clock), f.End.UTC().Format(clock), f.Kind, strings.TrimSpace(f.Name+" "+f.At), f.InFlight)
}

// Promise is something that must hold.
type Promise string

// The promises.
const (
	NoOversell  Promise = "no oversell"
	NoLostWin   Promise = "no lost win"
	NoUndersell Promise = "no undersell"
	SafeRetries Promise = "retries are safe"
	AnswerSoon  Promise = "an answer soon"
	MoneyAddsUp Promise = "the money adds up"
	RightBuyer  Promise = "the right buyer"
	MailArrives Promise = "mail arrives"
)

// Breach is a broken promise. It may concern one buyer.
type Breach struct {
	Promise      Promise
	Sale         *Sale
	Buyer, Cause string
}

// History lists what the breach's buyer heard, and the events of their orders.
func (b Breach) History() (lines []string) {
	for _, c := range b.Sale.Calls {
		if c.Buyer == b.Buyer {
			lines = append(lines, c.String())
		}
	}
	for _, e := range b.Sale.Events {
		if b.Buyer != "" && e.Order.Buyer == b.Buyer {
			lines = append(lines, fmt.Sprintf("%s–%s event %s: %s %s %s", e.At.UTC().Format(clock), e.Seen.UTC().Format(clock), e.ID, e.Type, e.Order.ID, e.Order.Units))
		}
	}
	return lines
}

// During picks the faults that touched one of the breach's buyer's requests.
func (b Breach) During(faults []Fault) []Fault {
	calls := slices.DeleteFunc(slices.Clone(b.Sale.Calls), func(c *Call) bool { return c.Buyer != b.Buyer })
	return slices.DeleteFunc(slices.Clone(faults), func(f Fault) bool { return !slices.ContainsFunc(calls, f.touches) })
}
