// Package demo puts sample sales on a node, and says how to try them.
package demo

import (
	"context"
	"fmt"
	"io"
	"time"

	"dibs/internal/client"
	"dibs/internal/token"
)

const sample = `{
	"id": "spring-drop", "title": "Spring drop", "description": "Ten pairs, one for each buyer.",
	"opens_at": %q, "items": [{"id": "size-42", "title": "Size 42", "stock": 10}]
}`

const guide = `
A sample sale, spring-drop, is open. Paste these into another terminal.

  DIBS=%s
  ADMIN=%s
  BUYER=%s

  # See what is left.
  curl $DIBS/v1/sales/spring-drop/status
  # Claim a pair. Send it twice, and the same order comes back.
  curl -X POST -H "Authorization: Bearer $BUYER" $DIBS/v1/sales/spring-drop/claims
  # As the operator: list the orders, add stock, recount.
  curl -H "Authorization: Bearer $ADMIN" $DIBS/v1/admin/sales/spring-drop/orders
  curl -H "Authorization: Bearer $ADMIN" -d '{"add": 5}' $DIBS/v1/admin/sales/spring-drop/items/size-42/stock
  curl -H "Authorization: Bearer $ADMIN" $DIBS/v1/admin/sales/spring-drop/audit

Press Ctrl-C to stop. Nothing is kept.
`

// Offer creates the sample sale, and writes commands to paste.
func Offer(ctx context.Context, out io.Writer, url, adminKey, buyerSecret string) error {
	node, err := client.New(url, adminKey, 1)
	if err != nil {
		return err
	}
	defer node.Close()
	if _, err := node.CreateSale(ctx, fmt.Sprintf(sample, time.Now().Format(time.RFC3339))); err != nil {
		return err
	}
	buyer, err := token.Sign(buyerSecret, "u-1001", time.Now().Add(24*time.Hour))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, guide, url, adminKey, buyer)
	return err
}
