package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"dibs/internal/tools/client"
	"dibs/test/faults/check"
	"dibs/test/rig"
)

const (
	// loginTimeout is how long a buyer looks at a login page that does not load, before they start again.
	loginTimeout = 10 * time.Second
	// percentSigningIn is of a sale's crowd. The others keep the shop's token.
	percentSigningIn = 75
)

// signIn replaces the shop's token with one from Dibs, for most buyers. It reports whether they have a token.
func (b *buyer) signIn(ctx context.Context) bool {
	if !b.percent(percentSigningIn) {
		return true
	}
	way := b.ways[b.chance.IntN(len(b.ways))]
	err := b.signInBy(ctx, way)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.evidence.SignIns = append(b.evidence.SignIns, check.SignIn{Way: way, Buyer: b.id, Named: subjectOf(b.bearer), Failure: err})
	return err == nil
}

func (b *buyer) signInBy(ctx context.Context, way check.Way) error {
	switch way {
	case check.ByCode:
		return b.askForToken(ctx, b.signInPath(), fmt.Sprintf(`{"buyer": %q, "code": %q}`, b.id, personalCode(b.id)))
	case check.ByEmail:
		return b.signInByMail(ctx)
	case check.ByCAS:
		return patiently(ctx, func() error { return b.makeTrip(ctx, way, rig.LogInAtCAS) })
	case check.ByOpenID, check.ByWeChat:
		return patiently(ctx, func() error { return b.makeTrip(ctx, way, rig.VisitAs) })
	case check.AsGuest:
		return b.signInAsGuest(ctx)
	}
	return fmt.Errorf("the runner does not know the way %q", way)
}

// subjectOf returns the buyer whom a token names. A node checks its signature at the first claim.
func subjectOf(token string) string {
	var claims jwt.RegisteredClaims
	_, _, _ = jwt.NewParser().ParseUnverified(token, &claims) // The checker finds a token that names nobody.
	return claims.Subject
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

// askForToken repeats a request until it gives a token, which the buyer keeps.
func (b *buyer) askForToken(ctx context.Context, path, body string) error {
	return patiently(ctx, func() error {
		reply, err := b.expect(ctx, http.StatusOK, client.Request{Method: http.MethodPost, Path: path, Body: body})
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
	return b.askForToken(ctx, b.signInPath(), fmt.Sprintf(`{"email": %q, "code": %q}`, address, code))
}

// signInAsGuest sends its solution twice, as after a lost answer. The first token gives the buyer their id, and the
// checker holds the second to it.
func (b *buyer) signInAsGuest(ctx context.Context) error {
	ask := client.Request{Method: http.MethodGet, Path: "/v1/sales/" + b.evidence.ID + "/challenge"}
	var challenge client.Reply
	err := patiently(ctx, func() (err error) {
		challenge, err = b.expect(ctx, http.StatusOK, ask)
		return err
	})
	if err != nil {
		return err
	}
	work, err := rig.Solve(challenge.Body)
	if err != nil {
		return err
	}
	path, body := b.signInPath()+"/guest", fmt.Sprintf(`{"solution": %q}`, work.Solution())
	if err := b.askForToken(ctx, path, body); err != nil {
		return err
	}
	b.id = subjectOf(b.bearer)
	return b.askForToken(ctx, path, body)
}

// logIn is what somebody does at a provider. It returns the address by which they come back.
type logIn func(ctx context.Context, login url.URL, name string) (url.URL, error)

// makeTrip goes to a provider and back once. Each step may go to another node.
func (b *buyer) makeTrip(ctx context.Context, way check.Way, atProvider logIn) error {
	send := func(request client.Request) (client.Reply, error) { return b.anyNode().api.Do(ctx, request) }
	trip, err := rig.BeginTrip(send, b.evidence.ID, string(way))
	if err != nil {
		return err
	}
	atLogin, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	trip.Back, err = atProvider(atLogin, trip.Login, b.id)
	if err != nil {
		return err
	}
	b.bearer, err = trip.End(send)
	return err
}
