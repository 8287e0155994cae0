// Package demo puts sample sales on a node, and says how to try them.
package demo

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"dibs/internal/account/token"
	"dibs/internal/tools/client"
)

// samples takes the time now, the checkout's address, and the time of the draw.
const samples = `{
	"id": "spring-drop", "title": "Spring drop", "opens_at": %[1]q, "limit": 2, "hold_seconds": 120, "currency": "CNY",
	"image": "%[2]s/shoe.svg", "checkout_url": "%[2]s/pay/{order}",
	"description": "A light runner in **poppy red**, made once and never again.\n\nUp to two pairs for each buyer. You have two minutes to pay.",
	"items": [{"id": "size-42", "title": "Size 42", "price": 129900, "stock": 10}, {"id": "size-43", "title": "Size 43", "price": 129900, "stock": 3}]
}|{
	"id": "lockers", "title": "Library lockers", "opens_at": %[1]q, "audience": "roster", "time_zone": "Asia/Shanghai", "waitlist": true,
	"description": "One locker for each student, for the whole term.", "items": [{"id": "locker", "title": "Locker", "kind": "numbered"}]
}|{
	"id": "vouchers", "title": "Coffee on us", "opens_at": %[1]q,
	"description": "Show your code at the counter.", "items": [{"id": "coffee", "title": "One coffee", "kind": "codes"}]
}|{
	"id": "draw", "title": "Front-row draw", "entry_opens_at": %[1]q, "opens_at": %[3]q, "waitlist": true,
	"description": "Twenty have entered already, for fifteen seats.", "items": [{"id": "seat", "title": "Front-row seat", "stock": 15}]
}`

const guide = `
Four sample sales are open. Each link is signed in already.

  The console    %[5]s
  A paid drop    %[1]s/s/spring-drop#token=%[3]s
  Lockers        %[4]s
  Vouchers       %[1]s/s/vouchers#token=%[3]s
  A draw         %[1]s/s/draw#token=%[3]s

Or paste these into another terminal.

  DIBS=%[1]s
  ADMIN=%[2]s
  BUYER=%[3]s

  # See what is left.
  curl $DIBS/v1/sales/spring-drop/status
  # Claim a pair. Send it twice, and the same order comes back.
  curl -H "Authorization: Bearer $BUYER" -d '{"item": "size-42"}' $DIBS/v1/sales/spring-drop/claims
  # As the operator: list the orders, add stock, recount.
  curl -H "Authorization: Bearer $ADMIN" $DIBS/v1/admin/sales/spring-drop/orders
  curl -H "Authorization: Bearer $ADMIN" -d '{"add": 5}' $DIBS/v1/admin/sales/spring-drop/items/size-42/stock
  curl -H "Authorization: Bearer $ADMIN" $DIBS/v1/admin/sales/spring-drop/audit

Press Ctrl-C to stop. Nothing is kept.
`

// Offer creates the sample sales, and writes links and commands. Their checkout runs until ctx ends.
func Offer(ctx context.Context, out io.Writer, console, url, adminKey, buyerSecret string) error {
	node, err := client.New(url, adminKey, 1)
	if err != nil {
		return err
	}
	checkout, err := startCheckout(ctx, node)
	if err != nil {
		return err
	}
	now, lockers := time.Now(), "Locker,Floor,Side\n"
	for document := range strings.SplitSeq(fmt.Sprintf(samples, now.Format(time.RFC3339), checkout, now.Add(3*time.Minute).Format(time.RFC3339)), "|") {
		if _, err := node.CreateSale(ctx, document); err != nil {
			return err
		}
	}
	for n := range 40 {
		lockers += fmt.Sprintf("%04d,%d,%s\n", n+1, n/20+1, []string{"East", "West"}[n/10%2])
	}
	for path, body := range map[string]string{
		"/lockers/items/locker/units": lockers, "/lockers/roster": "buyer\n00123\n00124", "/vouchers/items/coffee/codes": `{"count": 50}`,
	} {
		if _, err := client.Admin[struct{}](ctx, node, http.MethodPost, "/sales"+path, body); err != nil {
			return err
		}
	}
	roster, err := client.Admin[struct{ Roster []struct{ Link string } }](ctx, node, http.MethodGet, "/sales/lockers/roster", "")
	if err != nil {
		return err
	}
	var buyer string
	for n := 1021; n > 1000; n-- {
		if buyer, err = token.Sign(buyerSecret, fmt.Sprint("u-", n), now.Add(24*time.Hour)); err == nil && n > 1001 {
			_, err = node.Do(ctx, client.Request{Method: http.MethodPost, Path: "/v1/sales/draw/claims", Bearer: buyer})
		}
		if err != nil {
			return err
		}
	}
	_, err = fmt.Fprintf(out, guide, url, adminKey, buyer, roster.Roster[0].Link, console)
	return err
}
