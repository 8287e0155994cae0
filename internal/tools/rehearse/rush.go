package rehearse

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
	"github.com/schollz/progressbar/v3"

	"dibs/internal/tools/client"
	"dibs/internal/web/draw"
)

// Of every habitCycle buyers, two double-click and one hangs up.
const habitCycle = 20

func doubleClicks(n int) bool { return n%habitCycle == 1 || n%habitCycle == 2 }

func hangsUp(n int) bool { return n%habitCycle == 3 }

// sendsKey is true of every other buyer. It shifts with each cycle, so that each habit is tried both ways.
func sendsKey(n int) bool { return (n+n/habitCycle)%2 == 0 }

// measuring says whether a claim's answers count in the report's outcomes and latency.
type measuring bool

const (
	measured   measuring = true
	unmeasured measuring = false
)

// heard is what one buyer was told.
type heard struct {
	orders  []string // each different order announced as won
	created int      // answers that called the order new
	soldOut bool
	// token is what their sign-in gave them, on a whole visit.
	token string
	// entry and commitment are on the receipt for a draw.
	entry      int64
	commitment string
	// unexpected is an answer that this sale should never give.
	unexpected string
	// gaveUp says that the buyer kept asking and got no verdict.
	gaveUp bool
	// forgotten says that a winner's repeat after the rush did not return an order.
	forgotten bool
}

// rush is a crowd in motion.
type rush struct {
	// nodes take requests in turn, as behind a load balancer.
	nodes    []*client.Client
	requests atomic.Int64
	sale     string
	opts     Options
	// codePrefix starts each personal code.
	codePrefix string

	// opened says that a draw takes no more entries, and record is how it came out.
	opened atomic.Bool
	record draw.Record
	// releasedAt is by the nodes' clock. The wait for it is idle, and does not count in the report's figures.
	releasedAt time.Time
	idle       time.Duration

	// nodesDown says that a buyer gave up while nobody else got a verdict either.
	nodesDown   atomic.Bool
	lastVerdict atomic.Int64

	mu       sync.Mutex
	buyers   []heard
	answers  map[string]int
	latency  *hdrhistogram.Histogram
	duration time.Duration
}

func newRush(nodes []*client.Client, sale string, opts Options) *rush {
	opts.Patience = cmp.Or(opts.Patience, defaultPatience)
	return &rush{
		nodes: nodes, sale: sale, opts: opts,
		buyers:  make([]heard, opts.Buyers),
		answers: map[string]int{},
		latency: hdrhistogram.New(1, time.Minute.Microseconds(), 3),
	}
}

func (r *rush) node() *client.Client { return r.nodes[int(r.requests.Add(1))%len(r.nodes)] }

func buyerID(n int) string { return "buyer-" + strconv.Itoa(n+1) }

func (r *rush) run(ctx context.Context) error {
	bar := progressbar.NewOptions(r.opts.Buyers,
		progressbar.OptionSetWriter(cmp.Or(r.opts.Progress, io.Discard)),
		progressbar.OptionSetDescription("Buyers"),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
	began := time.Now()
	if r.opts.Draw {
		if err := r.runDraw(ctx); err != nil {
			return err
		}
	}
	buy := func(n int) {
		r.buy(ctx, n)
		_ = bar.Add(1)
	}
	rest := 0
	if r.opts.Rules && !r.opts.Draw {
		rest = r.opts.firstAfterRelease()
		r.forBuyers(ctx, 0, rest, buy)
		if err := r.release(ctx); err != nil && ctx.Err() == nil {
			return err
		}
	}
	r.forBuyers(ctx, rest, r.opts.Buyers, buy)
	r.duration = time.Since(began) - r.idle
	_ = bar.Finish()

	// Once the sale has sold out, a winner's retry must still find the order.
	r.forEachBuyer(ctx, func(n int) {
		if len(r.buyers[n].orders) > 0 {
			found := r.claimUntilAnswered(ctx, n, r.request(n), unmeasured)
			r.buyers[n].forgotten = !found && !r.buyers[n].gaveUp
		}
	})
	if ctx.Err() != nil {
		return errors.New("the rehearsal was interrupted")
	}
	return nil
}

func (r *rush) forEachBuyer(ctx context.Context, do func(n int)) {
	r.forBuyers(ctx, 0, r.opts.Buyers, do)
}

// forBuyers calls do for the buyers from first and below end, as many at a time as there are connections.
func (r *rush) forBuyers(ctx context.Context, first, end int, do func(n int)) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for range r.opts.Connections {
		wg.Go(func() {
			for {
				n := first + int(next.Add(1)) - 1
				if n >= end || ctx.Err() != nil {
					return
				}
				do(n)
			}
		})
	}
	wg.Wait()
}

func (r *rush) groupsOf(n int) []string {
	if r.opts.Rules && isMember(n) {
		return []string{members}
	}
	return nil
}

// request is a buyer's claim.
func (r *rush) request(n int) client.Request {
	bearer := r.buyers[n].token
	if !r.opts.Visits {
		bearer, _ = sign(r.opts.BuyerSecret, buyerID(n), r.groupsOf(n)...) // checkNode has signed with it.
	}
	request := client.Request{Method: http.MethodPost, Path: "/v1/sales/" + r.sale + "/claims", Bearer: bearer}
	if r.opts.Rules {
		request.Body = choicesBody(n)
	}
	if sendsKey(n) {
		request.Key = "click"
	}
	return request
}

func (r *rush) buy(ctx context.Context, n int) {
	if !r.arrive(ctx, n) {
		return
	}
	request := r.request(n)
	var second sync.WaitGroup
	switch {
	case doubleClicks(n):
		second.Go(func() { r.claimUntilAnswered(ctx, n, request, measured) })
	case hangsUp(n):
		r.hangUp(ctx, request)
	}
	r.claimUntilAnswered(ctx, n, request, measured)
	second.Wait()
}

// hangUp sends a claim and drops the connection without hearing the answer.
func (r *rush) hangUp(ctx context.Context, request client.Request) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The pause lets the claim leave the buffer and, as a rule, reach a batch.
	trace := &httptrace.ClientTrace{
		WroteRequest: func(httptrace.WroteRequestInfo) { time.AfterFunc(2*time.Millisecond, cancel) },
	}
	_, _ = r.node().Do(httptrace.WithClientTrace(ctx, trace), request)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answers[hungUp]++
}

// claimUntilAnswered repeats a claim until it has a verdict or a receipt, and reports whether it won.
func (r *rush) claimUntilAnswered(ctx context.Context, n int, request client.Request, measure measuring) bool {
	ctx, cancel := context.WithTimeout(ctx, r.opts.Patience)
	defer cancel()
	for ctx.Err() == nil && !r.nodesDown.Load() {
		a := r.send(ctx, request)
		r.note(n, a, measure)
		if a.isVerdict || a.isReceipt {
			r.lastVerdict.Store(time.Now().UnixNano())
			return a.outcome == won || a.outcome == wonAgain
		}
		select {
		case <-time.After(a.retryAfter):
		case <-ctx.Done():
		}
	}
	r.noticeIfNodesAreDown()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.buyers[n].gaveUp = true
	return false
}

// noticeIfNodesAreDown is for a buyer whose patience has run out. It spares the rest of the crowd the same wait.
func (r *rush) noticeIfNodesAreDown() {
	othersGetVerdicts := r.lastVerdict.Load() >= time.Now().Add(-r.opts.Patience/2).UnixNano()
	if !othersGetVerdicts {
		r.nodesDown.Store(true)
	}
}

func retryAfter(reply client.Reply) time.Duration {
	seconds, _ := strconv.Atoi(reply.Header.Get("Retry-After"))
	return max(time.Duration(seconds)*time.Second, 200*time.Millisecond)
}

// attempt is what came of sending a claim once.
type attempt struct {
	answer     client.Answer
	outcome    string
	took       time.Duration
	retryAfter time.Duration
	isVerdict  bool
	// isReceipt says that the buyer has entered a draw which is still to be made.
	isReceipt bool
}

func (r *rush) send(ctx context.Context, request client.Request) attempt {
	sent := time.Now()
	reply, err := r.node().Do(ctx, request)
	took := time.Since(sent)
	answer := reply.Answer()
	return attempt{
		answer:     answer,
		outcome:    nameAnswer(reply, answer, err),
		took:       took,
		retryAfter: retryAfter(reply),
		isVerdict:  err == nil && !asksToRetry(reply.Status),
		isReceipt:  answer.Entry != 0 && !r.opened.Load(),
	}
}

func asksToRetry(status int) bool {
	return status == http.StatusAccepted ||
		status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError
}

// note adds an attempt to what its buyer has heard, and to the report's figures.
func (r *rush) note(n int, a attempt, measure measuring) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if a.isReceipt {
		r.buyers[n].entry = a.answer.Entry
		r.buyers[n].commitment = a.answer.Commitment
	}
	if a.isVerdict {
		r.buyers[n].hear(a.outcome, a.answer.Order.ID)
	}
	if measure {
		r.answers[a.outcome]++
		if a.outcome != noAnswer {
			_ = r.latency.RecordValue(max(a.took.Microseconds(), 1))
		}
	}
}

// noteVisit records the token that a buyer's visit ended in, or that it failed.
func (r *rush) noteVisit(n int, token string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.buyers[n].gaveUp = true
		r.answers["visit_failed"]++
		return
	}
	r.buyers[n].token = token
	r.answers["signed_in"]++
}

// The answers that a rehearsal tells apart. Any other goes by its state or code.
const (
	won      = "won"
	wonAgain = "won_again"
	soldOut  = "sold_out"
	hungUp   = "hung_up"
	noAnswer = "no_answer"
)

func nameAnswer(reply client.Reply, answer client.Answer, err error) string {
	switch {
	case err != nil:
		return noAnswer
	case answer.State == won && reply.Status == http.StatusOK:
		return wonAgain
	default:
		return cmp.Or(answer.State, answer.Code, "http_"+strconv.Itoa(reply.Status))
	}
}

func (h *heard) hear(answer, order string) {
	switch answer {
	case won, wonAgain:
		if !slices.Contains(h.orders, order) {
			h.orders = append(h.orders, order)
		}
		if answer == won {
			h.created++
		}
	case soldOut:
		h.soldOut = true
	default:
		h.unexpected = answer
	}
}
