package client

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Order is an order as the API shows it.
type Order struct {
	ID        string    `json:"id"`
	Sale      string    `json:"sale"`
	Item      string    `json:"item"`
	Buyer     string    `json:"buyer"`
	Quantity  int64     `json:"quantity"`
	Status    string    `json:"status"`
	CreatedAt time.Time `json:"created_at"`
}

// Item is an item with its counts.
type Item struct {
	ID        string `json:"id"`
	Title     string `json:"title"`
	Total     int64  `json:"total"`
	Available int64  `json:"available"`
	Held      int64  `json:"held"`
	Confirmed int64  `json:"confirmed"`
	Retired   int64  `json:"retired"`
}

// Sale is a sale as an operator sees it.
type Sale struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Items []Item `json:"items"`
}

// Audit is the result of a recount.
type Audit struct {
	OK       bool     `json:"ok"`
	Problems []string `json:"problems"`
}

// CreateSale creates the sale that a JSON document describes.
func (c *Client) CreateSale(ctx context.Context, document string) (Sale, error) {
	return Admin[Sale](ctx, c, http.MethodPost, "/sales", document)
}

// Sale reads a sale with its counts.
func (c *Client) Sale(ctx context.Context, id string) (Sale, error) {
	return Admin[Sale](ctx, c, http.MethodGet, "/sales/"+id, "")
}

// DeleteSale deletes a sale.
func (c *Client) DeleteSale(ctx context.Context, id string) error {
	_, err := Admin[struct{}](ctx, c, http.MethodDelete, "/sales/"+id, "")
	return err
}

// Audit has the node recount a sale.
func (c *Client) Audit(ctx context.Context, id string) (Audit, error) {
	return Admin[Audit](ctx, c, http.MethodGet, "/sales/"+id+"/audit", "")
}

// Orders reads all of a sale's orders.
func (c *Client) Orders(ctx context.Context, id string) ([]Order, error) {
	type page struct {
		Orders []Order `json:"orders"`
		Next   string  `json:"next"`
	}
	var all []Order
	for after := ""; ; {
		p, err := Admin[page](ctx, c, http.MethodGet, "/sales/"+id+"/orders?limit=1000&after="+url.QueryEscape(after), "")
		all = append(all, p.Orders...)
		if after = p.Next; err != nil || after == "" {
			return all, err
		}
	}
}
