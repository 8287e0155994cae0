package cashier

import "cmp"

// Action is what Dibs tells a buyer to do, once they have pressed Pay.
type Action struct {
	URL, QR string
	DoneURL string `json:"done_url"`
	WeChat  map[string]string
}

// Link is what a cashier finds the trade by. It is empty if the action has none.
func (a Action) Link() string { return cmp.Or(a.URL, a.QR, a.WeChat["package"]) }
