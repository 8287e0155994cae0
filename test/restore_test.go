package test

import (
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

// dump copies the ledger, and returns the function that restores the copy.
func (c *cluster) dump() (restore func()) {
	address := parseURL(c.t, c.storage.DB)
	dump, err := c.ledger.Dump(c.t.Context(), address)
	rig.Need(c.t, err)
	return func() { rig.Need(c.t, c.ledger.Restore(c.t.Context(), address, dump)) }
}

func (c *cluster) awaitReady() {
	for _, n := range c.nodes {
		rig.Await(c.t, "the node is ready", func() bool { return c.readiness(n).Status == http.StatusOK })
	}
}

// awaitSale waits for each node to find the sale, which it may have missed in a half-restored ledger.
func (c *cluster) awaitSale() {
	for _, n := range c.nodes {
		rig.Await(c.t, "the node finds the sale", func() bool { return c.askStatus(n).Status == http.StatusOK })
	}
}

func (c *cluster) readiness(n *node) client.Reply {
	return c.doOn(n, client.Request{Method: http.MethodGet, Path: "/readyz"})
}

func buyersOf(events []client.Event) (buyers []string) {
	for _, event := range events {
		buyers = append(buyers, event.Order.Buyer)
	}
	return buyers
}

func (c *cluster) expectBuyers(events []client.Event, want ...string) {
	c.t.Helper()
	if got := buyersOf(events); !slices.Equal(got, want) {
		c.t.Fatalf("got the events of %q, want those of %q", got, want)
	}
}

// expectSoundIDs holds that no id names two events, and that JavaScript keeps each exact.
func (c *cluster) expectSoundIDs(events []client.Event) {
	c.t.Helper()
	named := map[string]client.Event{}
	for _, event := range events {
		if earlier, found := named[event.ID]; found && earlier != event {
			c.t.Errorf("the id %s names events of %s and %s", event.ID, earlier.Order.Buyer, event.Order.Buyer)
		}
		named[event.ID] = event
		if number, err := strconv.ParseInt(event.ID, 10, 64); err != nil || number >= 1<<53 {
			c.t.Errorf("the id %s is no exact number", event.ID)
		}
	}
}

// awaitBuyers waits until an event of each buyer has been accepted, and returns all that have.
func (r *receiver) awaitBuyers(t *testing.T, buyers ...string) (events []client.Event) {
	t.Helper()
	for _, buyer := range buyers {
		rig.Await(t, "an event of "+buyer+" has arrived", func() bool {
			events = r.await(t, 1)
			return slices.Contains(buyersOf(events), buyer)
		})
	}
	return events
}

func TestARestoredDumpUsesNoEventIDAgain(t *testing.T) {
	t.Parallel()
	ways := map[string]func(c *cluster, restore func()){
		"stopped nodes": func(c *cluster, restore func()) {
			c.stop()
			restore()
			c.clock.advance(time.Second)
			c.start()
		},
		// The clock stands still until the later events are numbered, as on a server whose clock is behind.
		"running nodes": func(c *cluster, restore func()) {
			restore()
			c.awaitReady()
			c.awaitSale()
		},
	}
	onServers(t, func(t *testing.T, s setup) {
		for name, goBack := range ways {
			t.Run(name, func(t *testing.T) {
				c := start(t, s)
				c.open(10)
				hook := c.receiver()
				c.win("kept")
				var cursor string
				read := c.follow(&cursor)
				restore := c.dump()
				c.win("lost-1")
				c.win("lost-2")
				read = append(read, c.follow(&cursor)...)
				hook.awaitBuyers(t, "lost-1", "lost-2")

				goBack(c, restore)
				c.expectBuyers(c.follow(&cursor))
				later := []string{"later-1", "later-2", "later-3"}
				for _, buyer := range later {
					c.win(buyer)
				}
				fresh := c.follow(&cursor)
				c.expectBuyers(fresh, later...)
				c.clock.advance(time.Minute) // A lease that the dump has ends.
				c.expectSoundIDs(slices.Concat(read, fresh, hook.awaitBuyers(t, later...)))
			})
		}
	})
}

func TestAPromotedReplicaThatLagsUsesNoEventIDAgain(t *testing.T) {
	c, pair := startOnPair(t)
	c.open(10)
	hook := c.receiver()
	c.win("kept")
	var cursor string
	read := c.follow(&cursor)
	for _, statement := range []string{`ALTER SYSTEM RESET synchronous_standby_names`, `SELECT pg_reload_conf()`} {
		rig.Need(t, rig.Exec(t.Context(), pair.Primary.URL, statement))
	}
	pair.Standby.Stop()
	c.win("lost")
	read = append(read, c.follow(&cursor)...)
	hook.awaitBuyers(t, "lost")

	pair.Primary.Kill()
	rig.Need(t, pair.Standby.Start(t.Context()))
	rig.Need(t, pair.Promote(t.Context()))
	c.clock.advance(time.Minute) // A lease that the replica has ends too.
	c.awaitSelling(0)
	c.awaitReady()
	fresh := c.follow(&cursor)
	c.expectBuyers(fresh, buyer(0), buyer(1))
	c.expectSoundIDs(slices.Concat(read, fresh, hook.awaitBuyers(t, buyer(0), buyer(1))))
	if _, found := c.owners()["lost"]; found {
		t.Error("the replica did not lag")
	}
}

func TestAnEventThatWasUnnumberedInADumpReachesAnOldCursor(t *testing.T) {
	t.Parallel()
	c := start(t, setup{ledger: rig.PostgreSQL})
	c.open(10)
	c.win("unnumbered")
	c.stop()
	// Whether or not a node has numbered it by now, the dump is of the moment before.
	_, err := c.sql().Exec(`UPDATE dibs_events SET last_number = NULL`)
	rig.Need(t, err)
	_, err = c.sql().Exec(`UPDATE dibs_ledger SET last_event = 0`)
	rig.Need(t, err)
	restore := c.dump()
	c.start()
	c.win("lost")
	var cursor string
	read := c.follow(&cursor)

	c.stop()
	restore()
	c.clock.advance(time.Second)
	c.start()
	c.win("later")
	fresh := c.follow(&cursor)
	c.expectBuyers(fresh, "unnumbered", "later")
	c.expectSoundIDs(append(read, fresh...))
}

func TestARoundThatSpansARestoreSkipsNoEvent(t *testing.T) {
	t.Parallel()
	c := start(t, setup{ledger: rig.PostgreSQL})
	c.open(10)
	hook := c.receiver()
	hook.answerWith(refuse)
	c.win("refused")
	c.failed(hook, 1)
	restored := make(chan struct{})
	hook.answerWith(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-restored:
		case <-r.Context().Done():
		}
	})
	c.win("in-flight")
	rig.Await(t, "the second event is on its way", func() bool { return hook.tried() == 2 })

	// The ledger goes back to before the first attempt.
	c.tamper(`UPDATE dibs_webhooks SET tried_up_to = 0`)
	c.tamper(`DELETE FROM dibs_webhook_failures`)
	hook.answer.Store(nil)
	close(restored)
	hook.awaitBuyers(t, "refused")
}

func TestAFailureOfALostEventIsDroppedAndNotSent(t *testing.T) {
	t.Parallel()
	c := start(t, setup{})
	c.open(1)
	hook := c.receiver()
	hook.answerWith(refuse)
	c.win("lost")
	c.failed(hook, 1)
	c.tamper(`DELETE FROM dibs_events`)
	hook.answer.Store(nil)
	c.clock.advance(time.Minute)
	rig.Await(t, "the failure is off the list", func() bool { return len(c.failures(hook)) == 0 })
	if hook.tried() != 1 {
		t.Errorf("the receiver got %+v", hook.await(t, 1))
	}
}

func TestAnOldAndANewNodeNumberEventsTogether(t *testing.T) {
	t.Parallel()
	withEachRelease(t, func(t *testing.T, release string) {
		c := start(t, setup{ledger: rig.PostgreSQL, processes: true, release: release})
		c.open(20)
		c.release = ""
		c.nodes = append(c.nodes, c.startNode())
		var cursor string
		var read []client.Event
		var buyers []string
		for n := range 10 {
			buyers = append(buyers, c.win(buyer(n)).Buyer)
			// The first to read numbers the event.
			page, err := c.nodes[n%2].Events(t.Context(), cursor)
			rig.Need(t, err)
			read = append(read, page.Events...)
			cursor = page.Next
		}
		c.expectBuyers(read, buyers...)
		c.expectSoundIDs(read)
	})
}
