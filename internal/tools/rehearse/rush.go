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

// Of every habits buyers, two double-click and one hangs up.
const habits = 20

// heard is what one buyer was told.
type heard struct {
	orders  []string // each different order announced as won
	created int      // answers that called the order new
	soldOut bool
	// entry and commitment are on the receipt for a draw.
	entry      int64
	commitment string
	// odd is an answer that this sale should never give.
	odd string
	// gaveUp says that the buyer kept asking and got no verdict.
	gaveUp bool
	// forgotten says that a winner's repeat after the rush did not return an order.
	forgotten bool
}

// rush is a crowd in motion.
type rush struct {
	// nodes take requests in turn, as behind a load balancer.
	nodes []*client.Client
	turn  atomic.Int64
	sale  string
	opts  Options

	// opened says that a draw takes no more entries, and record is how it came out.
	opened atomic.Bool
	record draw.Record

	// dead says that a buyer gave up while nobody else got a verdict either.
	dead        atomic.Bool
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

func (r *rush) node() *client.Client { return r.nodes[int(r.turn.Add(1))%len(r.nodes)] }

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
		if err := r.enter(ctx); err != nil {
			return err
		}
	}
	r.each(ctx, func(n int) {
		r.buy(ctx, n)
		_ = bar.Add(1)
	})
	r.duration = time.Since(began)
	_ = bar.Finish()

	// Once the sale has sold out, a winner's retry must still find the order.
	r.each(ctx, func(n int) {
		if len(r.buyers[n].orders) > 0 {
			r.buyers[n].forgotten = !r.insist(ctx, n, r.request(n), false) && !r.buyers[n].gaveUp
		}
	})
	if ctx.Err() != nil {
		return errors.New("the rehearsal was interrupted")
	}
	return nil
}

// each visits every buyer, as many at a time as there are connections.
func (r *rush) each(ctx context.Context, visit func(n int)) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for range r.opts.Connections {
		wg.Go(func() {
			for n := int(next.Add(1)) - 1; n < r.opts.Buyers && ctx.Err() == nil; n = int(next.Add(1)) - 1 {
				visit(n)
			}
		})
	}
	wg.Wait()
}

// request is a buyer's claim. Every other buyer sends a key.
func (r *rush) request(n int) client.Request {
	bearer, _ := sign(r.opts.BuyerSecret, buyerID(n)) // checkNode has signed with it
	request := client.Request{Method: http.MethodPost, Path: "/v1/sales/" + r.sale + "/claims", Bearer: bearer}
	if (n+n/habits)%2 == 0 {
		request.Key = "click"
	}
	return request
}

func (r *rush) buy(ctx context.Context, n int) {
	request := r.request(n)
	var second sync.WaitGroup
	switch n % habits {
	case 1, 2:
		second.Go(func() { r.insist(ctx, n, request, true) })
	case 3:
		r.hangUp(ctx, request)
	}
	r.insist(ctx, n, request, true)
	second.Wait()
}

// hangUp sends a claim and drops the connection without hearing the answer.
func (r *rush) hangUp(ctx context.Context, request client.Request) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The pause lets the claim leave the buffer and, as a rule, reach a batch.
	trace := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { time.AfterFunc(2*time.Millisecond, cancel) }}
	_, _ = r.node().Do(httptrace.WithClientTrace(ctx, trace), request)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answers[hungUp]++
}

// insist repeats a claim until it has a verdict, and reports whether it won.
func (r *rush) insist(ctx context.Context, n int, request client.Request, timed bool) bool {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, r.opts.Patience)
	defer cancel()
	for ctx.Err() == nil && !r.dead.Load() {
		sent := time.Now()
		reply, err := r.node().Do(ctx, request)
		took, answer := time.Since(sent), reply.Answer()
		name := nameAnswer(reply, answer, err)
		final := err == nil && reply.Status != http.StatusAccepted && reply.Status != http.StatusTooManyRequests && reply.Status < http.StatusInternalServerError
		entered := answer.Entry != 0 && !r.opened.Load()

		r.mu.Lock()
		if entered {
			r.buyers[n].entry, r.buyers[n].commitment = answer.Entry, answer.Commitment
		}
		if timed {
			r.answers[name]++
			if err == nil {
				_ = r.latency.RecordValue(max(took.Microseconds(), 1))
			}
		}
		if final {
			r.buyers[n].hear(name, answer.Order.ID)
		}
		r.mu.Unlock()
		if final || entered {
			r.lastVerdict.Store(time.Now().UnixNano())
			return name == won || name == wonAgain
		}

		seconds, _ := strconv.Atoi(reply.Header.Get("Retry-After"))
		select {
		case <-time.After(max(time.Duration(seconds)*time.Second, 200*time.Millisecond)):
		case <-ctx.Done():
		}
	}
	if r.lastVerdict.Load() < began.Add(r.opts.Patience/2).UnixNano() {
		r.dead.Store(true) // spares the rest of the crowd the same wait
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.buyers[n].gaveUp = true
	return false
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
		h.odd = answer
	}
}
