package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"dibs/internal/tools/client"
	"dibs/test/faults/check"
	"dibs/test/rig"
)

// loginTimeout is how long a buyer looks at a login page that does not load, before they start again.
const loginTimeout = 10 * time.Second

// signIn replaces the shop's token with one from Dibs, for most buyers. It reports whether they have a token.
func (b *buyer) signIn(ctx context.Context) bool {
	attempt := check.SignIn{Buyer: b.id}
	switch way := b.chance.IntN(100); {
	case way < 30:
		attempt.Way = "code"
		attempt.Failure = b.typeCode(ctx, fmt.Sprintf(`{"buyer": %q, "code": %q}`, b.id, personalCode(b.id)))
	case way < 60:
		attempt.Way = "email"
		attempt.Failure = b.signInByMail(ctx)
	case way < 75:
		attempt.Way = "cas"
		attempt.Failure = patiently(ctx, func() error { return b.signInAtCAS(ctx) })
	default:
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.evidence.SignIns = append(b.evidence.SignIns, attempt)
	return attempt.Failure == nil
}

// expect sends a request to any node. An answer with another status is an error.
func (r *run) expect(ctx context.Context, status int, request client.Request) (client.Reply, error) {
	reply, err := r.anyNode().api.Do(ctx, request)
	if err == nil && reply.Status != status {
		err = fmt.Errorf("%s answers %d: %.300s", request.Path, reply.Status, reply.Body)
	}
	return reply, err
}

func (b *buyer) signInPath() string { return "/v1/sales/" + b.evidence.ID + "/sign-in" }

func (b *buyer) typeCode(ctx context.Context, body string) error {
	return patiently(ctx, func() error {
		reply, err := b.expect(ctx, http.StatusOK, client.Request{Method: http.MethodPost, Path: b.signInPath(), Body: body})
		if err != nil {
			return err
		}
		var answer struct{ Token string }
		err = json.Unmarshal(reply.Body, &answer)
		b.bearer = answer.Token
		return err
	})
}

// signInByMail does not ask again once a request was accepted, so a code that gets lost is noticed.
func (b *buyer) signInByMail(ctx context.Context) error {
	address := b.id + mailDomain
	ask := client.Request{Method: http.MethodPost, Path: b.signInPath() + "/email", Body: fmt.Sprintf(`{"email": %q}`, address)}
	err := patiently(ctx, func() error {
		_, err := b.expect(ctx, http.StatusAccepted, ask)
		return err
	})
	if err != nil {
		return err
	}
	var code string
	err = patiently(ctx, func() error {
		pause(ctx, time.Second) // Searching is hard work for the mail server.
		arrived, err := b.outside.inbox.To(ctx, address)
		if len(arrived) == 0 {
			return errors.Join(errors.New("no code has come"), err)
		}
		code = arrived[0].Code()
		return nil
	})
	if err != nil {
		return err
	}
	return b.typeCode(ctx, fmt.Sprintf(`{"email": %q, "code": %q}`, address, code))
}

// signInAtCAS is one trip to the login service and back, in which each step may go to another node.
func (b *buyer) signInAtCAS(ctx context.Context) error {
	send := func(request client.Request) (client.Reply, error) { return b.anyNode().api.Do(ctx, request) }
	trip, err := rig.BeginTrip(send, b.evidence.ID, "cas")
	if err != nil {
		return err
	}
	atLogin, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	trip.Back, err = rig.LogInAtCAS(atLogin, trip.Login, b.id)
	if err != nil {
		return err
	}
	b.bearer, err = trip.End(send)
	return err
}
