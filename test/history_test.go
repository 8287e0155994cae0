package test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"dibs/internal/staff"
)

func TestTheAPIsNotesHaveTheDetailsThatTheConsolesDo(t *testing.T) {
	t.Parallel()
	c := start(t, setup{})
	c.openListed(`"kind": "numbered", "price": 100`, "A1\nA2\nA3", `"currency": "EUR", "hold_seconds": 600`)
	o, order := c.owner(), c.win("ann")
	post := func(path, body string) { c.expect("200", c.admin(http.MethodPost, path, body)) }
	c.expect("201", c.admin(http.MethodPost, "/sales/drop/items", `{"id": "gift", "kind": "codes"}`))
	post("/sales/drop/items/gift/codes", `{"count": 3}`)
	c.expect("200", c.retire("A3", true))
	c.act(order.ID, "swap", `{"from": "A1", "to": "A2"}`)
	c.act(order.ID, "extend", `{"expires_at": `+c.clock.in(time.Hour)+`}`)
	post("/sales/drop/extend", `{"expires_at": `+c.clock.in(2*time.Hour)+`}`)
	c.act(order.ID, "confirm", "")
	c.act(order.ID, "cancel", "")
	hook := decode[struct{ ID string }](c, c.expect("201", c.admin(http.MethodPost, "/webhooks", `{"url": "`+c.nodes[0].URL+`/hook"}`)))
	c.expect("204", c.admin(http.MethodDelete, "/webhooks/"+hook.ID, ""))

	clockTime := func(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }
	for action, want := range map[string]string{
		staff.ActionAddItem:            " gift</span>",
		staff.ActionMakeCodes:          " gift 3</span>",
		staff.ActionUploadUnits:        "– → 3",
		staff.ActionWithholdUnit:       "Withheld: no → yes",
		staff.ActionSwapUnit:           "A1 → A2",
		staff.ActionExtendDeadline:     clockTime(c.clock.Now().Add(10*time.Minute)) + " → " + clockTime(c.clock.Now().Add(time.Hour)),
		staff.ActionExtendAllDeadlines: " 1</span>",
		staff.ActionConfirmPayment:     "Status: – → ",
		staff.ActionCancelOrder:        "Status: – → ",
		staff.ActionAddWebhook:         hook.ID,
		staff.ActionRemoveWebhook:      hook.ID,
	} {
		if page := o.get("/admin/history?action=" + url.QueryEscape(action)).page; !strings.Contains(page, want) {
			_, note, _ := strings.Cut(page, `class="row note"`)
			t.Errorf("the note of %q lacks %q: %.400s", action, want, note)
		}
	}
}
