package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"golang.org/x/sync/errgroup"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

const (
	// forGuests asks for little work, which spares the benchmark. Checking a solution costs the node the same.
	forGuests = `"sign_in": ["guest"], "challenge": 3,`
	// mailedSaleID names a second sale, whose roster signs in by e-mail.
	mailedSaleID = "mailed"
	// codesMailed is how many of the addresses are on that roster. More would fill the outbox, and asks would be refused.
	codesMailed = 2000
)

// guests measures sign-ins, each with another solution of a challenge that the node made.
func (b *bench) guests(ctx context.Context) error {
	b = b.lasting(min(b.Seconds, 3)) // since every challenge must be fetched first
	n, visitors, err := b.startForGuests(ctx)
	if err != nil {
		return err
	}
	defer n.Stop()
	signIns := make([]client.Request, b.crowdSize()/2)
	err = b.inParallel(ctx, 0, len(signIns), func(ctx context.Context, i int) (err error) {
		signIns[i], err = solveChallenge(ctx, visitors)
		return err
	})
	if err != nil {
		return err
	}
	visitors.Close()
	next := func(i int) (client.Request, error) { return signIns[i%len(signIns)], nil }
	distinct, err := b.script(len(signIns), next)
	// The fixed reply is faster, and cannot tell a repeat.
	repeated, repeatedErr := b.script(b.crowdSize(), next)
	if err := errors.Join(err, repeatedErr); err != nil {
		return err
	}
	fixed := &subject{name: "Fixed reply", run: func() (sample, error) { return b.fixedReply(ctx, repeated) }}
	guests := &subject{name: "Guest sign-ins", run: func() (sample, error) {
		l, err := b.rush(ctx, n.URL, distinct)
		if err != nil || l.Refused > 0 {
			return sample{}, errors.Join(err, fmt.Errorf("not every answer was a token: %+v", l))
		}
		return sampleOf(l, n.Server)
	}}
	if err := b.alternate(fixed, guests); err != nil {
		return err
	}
	atLeast("Guest sign-ins against the fixed reply", guests.rate/fixed.rate, 0.3)
	return nil
}

// startForGuests starts a node with a sale for guests, and returns a client that keeps many connections to it.
func (b *bench) startForGuests(ctx context.Context, flags ...string) (*node, *client.Client, error) {
	dir, err := b.folder()
	if err != nil {
		return nil, nil, err
	}
	n, err := b.startNode(ctx, dir, flags...)
	if err != nil {
		return nil, nil, err
	}
	visitors, err := client.New(n.URL, rig.AdminKey, b.Connections)
	if err := errors.Join(err, n.open(ctx, plenty, forGuests, "")); err != nil {
		n.Stop()
		return nil, nil, err
	}
	return n, visitors, nil
}

// inParallel does some work for each number in a range, with as many at once as there are connections.
func (b *bench) inParallel(ctx context.Context, from, to int, work func(context.Context, int) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	for worker := range b.Connections {
		workers.Go(func() (err error) {
			for i := from + worker; i < to && err == nil; i += b.Connections {
				err = work(ctx, i)
			}
			return err
		})
	}
	return workers.Wait()
}

// expectStatus sends a request, and returns the body if its answer has some status.
func expectStatus(ctx context.Context, c *client.Client, r client.Request, status int) ([]byte, error) {
	reply, err := c.Do(ctx, r)
	if err == nil && reply.Status != status {
		err = fmt.Errorf("%s answered %d: %s", r.Path, reply.Status, reply.Body)
	}
	return reply.Body, err
}

// solveChallenge fetches and solves one as the page does, and returns the request that signs its guest in.
func solveChallenge(ctx context.Context, c *client.Client) (client.Request, error) {
	const path = "/v1/sales/" + saleID
	body, err := expectStatus(ctx, c, client.Request{Method: http.MethodGet, Path: path + "/challenge"}, http.StatusOK)
	if err != nil {
		return client.Request{}, err
	}
	work, err := rig.Solve(body)
	return client.Request{Method: http.MethodPost, Path: path + "/sign-in/guest", Body: `{"solution":"` + work.Solution() + `"}`}, err
}

// signIns follows a node's memory while each visitor fetches a challenge, becomes a guest, and asks for a code at an
// address of their own. Every ask is accepted, and so leaves a row in the ledger.
func (b *bench) signIns(ctx context.Context) error {
	const requestsEach, steps = 3, 5
	perStep := (b.SignIns + requestsEach*steps - 1) / (requestsEach * steps)
	flags, err := deadMailServer()
	if err != nil {
		return err
	}
	n, visitors, err := b.startForGuests(ctx, flags...)
	if err != nil {
		return err
	}
	defer n.Stop()
	if err := n.openMailed(ctx, steps*perStep); err != nil {
		return err
	}
	fmt.Println("| Requests so far | Peak memory |\n|---|---|")
	var peaks [steps]float64
	for step := range steps {
		visit := func(ctx context.Context, i int) error { return signInEveryWay(ctx, visitors, i) }
		if err := b.inParallel(ctx, step*perStep, (step+1)*perStep, visit); err != nil {
			return err
		}
		peak, err := n.PeakMemory()
		if err != nil {
			return err
		}
		peaks[step] = float64(peak) / (1 << 20)
		fmt.Printf("| %d | %.0f MiB |\n", (step+1)*perStep*requestsEach, peaks[step])
	}
	fmt.Println(verdicts)
	// By then the caches have filled.
	atMost("Peak memory at the end against after two fifths", peaks[steps-1]/peaks[1], 1.15)
	bounded("Peak memory of the node", peaks[steps-1], 200, " MiB")
	return n.awaitMailFailure(ctx)
}

func visitorID(i int) string { return "visitor-" + strconv.Itoa(i) }

// openMailed makes the second sale, with members who are spread evenly among so many visitors.
func (n *node) openMailed(ctx context.Context, visitors int) error {
	_, err := n.api.CreateSale(ctx, `{"id": "`+mailedSaleID+`", "title": "Mailed", "opens_at": "2020-01-01T00:00:00Z",
		"audience": "roster", "sign_in": ["email"], "items": [{"id": "unit", "stock": 1}]}`)
	if err != nil {
		return err
	}
	var members []string
	for i := 0; i < visitors; i += visitors/codesMailed + 1 {
		members = append(members, visitorID(i))
	}
	return n.addMembers(ctx, mailedSaleID, members)
}

func signInEveryWay(ctx context.Context, c *client.Client, visitor int) error {
	asGuest, err := solveChallenge(ctx, c)
	if err != nil {
		return err
	}
	if _, err := expectStatus(ctx, c, asGuest, http.StatusOK); err != nil {
		return err
	}
	_, err = expectStatus(ctx, c, client.Request{
		Method: http.MethodPost, Path: "/v1/sales/" + mailedSaleID + "/sign-in/email",
		Body: `{"email":"` + addressOf(visitorID(visitor)) + `"}`,
	}, http.StatusAccepted)
	return err
}
