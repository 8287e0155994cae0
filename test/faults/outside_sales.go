package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"dibs/internal/tools/client"
	"dibs/test/faults/check"
)

const (
	// The sales that need outside services are numbered from firstOutsideSale, apart from the others.
	firstOutsideSale = 100_000
	// Their crowd is small, since the services cost far more than a claim. Where it signs in, it is spread out by
	// signInGap, so that every fault finds somebody signing in, paying or being mailed.
	outsideCrowd = 100
	signInGap    = 100 * time.Millisecond
	// hostedRoster also has room for all who come for the last units. Uploading so many is a long write.
	hostedRoster = 3000
	hostedPrice  = 1999
)

var (
	hostedShape = shape{
		name: "hosted", itemFields: fmt.Sprint(`"price": `, hostedPrice), items: oneItem, limit: 1, hosted: true,
		fields: paid + `, "lanes": 2, "audience": "roster", "notify": true, "payment": ["stripe", "wechat", "alipay"]`,
		ways:   []check.Way{check.ByCode, check.ByEmail, check.ByCAS, check.ByOpenID, check.ByWeChat},
	}
	// Guests cannot be on a roster. Their challenge is easy, to leave the processor to the nodes.
	guestShape = shape{
		name: "guests", fields: paid + `, "challenge": 1000`, itemFields: price, items: oneItem, limit: 1,
		ways: []check.Way{check.AsGuest},
	}
	beaconShape = shape{
		name: "beacon", fields: entryOpened + `, "beacon": true`, itemFields: `"kind": "counted"`, items: oneItem, limit: 1,
		draws: true, hasBeacon: true,
	}
	outsideShapes = []shape{hostedShape, hostedShape, guestShape, beaconShape}
)

func (s shape) offersSignIn() bool { return len(s.ways) > 0 }

func (s shape) needsOutside() bool { return s.offersSignIn() || s.hasBeacon }

// signInField returns the sale's ways as a further field.
func (s shape) signInField() string {
	if !s.offersSignIn() {
		return ""
	}
	ways, _ := json.Marshal(s.ways) // They are strings.
	return `, "sign_in": ` + string(ways)
}

const mailDomain = "@example.edu"

func personalCode(buyer string) string { return "code-of-" + buyer }

// enrol uploads a hosted sale's roster.
func (s *selling) enrol(ctx context.Context) error {
	if !s.hosted {
		return nil
	}
	s.evidence.Money = &check.Money{Price: hostedPrice, Books: check.NewBooks()}
	s.evidence.Mail = new(check.Mail)
	rows := []string{"buyer,email,code"}
	for n := range hostedRoster {
		id := s.buyerID(n)
		rows = append(rows, id+","+id+mailDomain+","+personalCode(id))
	}
	_, err := s.operate(ctx, http.MethodPost, "/"+s.evidence.ID+"/roster", "", strings.Join(rows, "\n"))
	return err
}

// awaitBeacon waits until the record of a draw with a beacon has its round, and notes that.
func (s *selling) awaitBeacon(ctx context.Context) error {
	if !s.hasBeacon {
		return nil
	}
	readRecord := client.Request{Method: http.MethodGet, Path: "/v1/sales/" + s.evidence.ID + "/draw"}
	var record struct {
		Seed   string
		Beacon struct {
			Round     int64
			RoundAt   time.Time `json:"round_at"`
			Signature string
		}
	}
	pause(ctx, time.Until(s.began.Add(time.Minute))) // The round is at least so far off.
	err := patiently(ctx, func() error {
		reply, err := s.expect(ctx, http.StatusOK, readRecord)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(reply.Body, &record); err != nil || record.Seed == "" {
			return errors.Join(errors.New("it has not been drawn"), err)
		}
		return nil
	})
	named := record.Beacon
	s.evidence.Beacon = &check.Beacon{RoundAt: named.RoundAt, Recorded: named.Signature, Published: s.outside.relay.Signature(named.Round)}
	return err
}
