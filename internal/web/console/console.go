// Package console serves the operator's pages. Like the API, it leaves every rule to the use cases.
package console

import (
	"context"
	"embed"
	"html/template"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"dibs/internal/admin"
	"dibs/internal/cluster/health"
	"dibs/internal/engine"
	"dibs/internal/feed/webhook"
	"dibs/internal/lists"
	"dibs/internal/staff"
	"dibs/internal/tools/rehearse"
	"dibs/internal/web"
	"dibs/internal/web/throttle"
)

//go:embed pages assets zh.json
var files embed.FS

func file(name string) []byte {
	data, err := files.ReadFile(name)
	if err != nil {
		panic(err) // it is embedded
	}
	return data
}

// Options are what the console works on.
type Options struct {
	Engine   *engine.Engine
	Admin    *admin.Admin
	Lists    *lists.Lists
	Webhooks *webhook.Dispatcher
	Accounts *staff.Accounts
	Journal  *staff.Journal
	Pictures Pictures
	Parts    []*health.Part
	Rehearse func(context.Context, rehearse.Crowd) (*rehearse.Report, error)

	PublicURL string
	Proxies   throttle.Proxies
	Log       *slog.Logger
}

type console struct {
	Options
	pages         *template.Template
	script, style string
	chinese       catalog
	// signIns limits guesses at one name from an address, and hashes the work that an address causes with any names.
	signIns, hashes *throttle.Limiter
	pictures        web.Memo[string]
	// rehearsing lets one rehearsal run at a time.
	rehearsing sync.Mutex
}

// Route is a page or an action.
type Route struct {
	Pattern string
	// Needs is the least role that may use it; none for those that anybody may.
	Needs staff.Role
	// does names an action for the history, and asks is the question that comes before a destructive one.
	does, asks string
	// handle returns a refusal to have back drawn again, with what was typed.
	handle, back func(*visit) error
}

// Routes lists them all.
func Routes() []Route {
	const sale, owner, helper = "/admin/sales/{sale}", staff.Owner, staff.Staff
	page := func(path string, needs staff.Role, handle func(*visit) error) Route {
		return Route{Pattern: "GET " + path, Needs: needs, handle: handle}
	}
	return []Route{
		page("/admin/sign-in", "", signInPage), {"POST /admin/sign-in", "", "", "", signIn, signInPage},
		page("/admin/welcome", "", welcomePage), {"POST /admin/welcome", "", "", "", welcome, welcomePage},
		page("/admin/enter", "", enterDemo), {"POST /admin/sign-out", helper, "", "", signOut, nil},

		page("/admin", helper, salesPage), page("/admin/{$}", helper, salesPage),
		page("/admin/new", owner, newSalePage), {"POST /admin/new", owner, "Create a sale", "", createSale, newSalePage},
		page(sale, helper, livePage), page(sale+"/live", helper, liveFigures), page(sale+"/qr.png", helper, qrCode),
		page(sale+"/edit", owner, editPage), {"POST " + sale + "/edit", owner, "Change a sale", "", editSale, editPage},
		{"POST " + sale + "/steer", owner, "Change a sale", "", editSale, livePage},
		{"POST " + sale + "/stock", owner, "Change stock", "", restock, livePage},
		{"POST " + sale + "/audit", owner, "", "", audit, livePage},
		{"POST " + sale + "/delete", owner, "Delete a sale", "Delete this sale, with its lists? This cannot be undone.", deleteSale, editPage},
		{
			"POST " + sale + "/erase", owner, "Erase personal data",
			"Erase every name, ID and payment reference of this sale? The counts stay, and so do the uploaded lists of units with all their columns. This cannot be undone, and other sales may wait for some seconds.", erase, editPage,
		},

		page(sale+"/lists", owner, listsPage), page(sale+"/download/{list}", owner, download),
		{"POST " + sale + "/items", owner, "Add an item", "", addItem, listsPage},
		{"POST " + sale + "/items/{item}", owner, "Change an item", "", editItem, listsPage},
		{"POST " + sale + "/items/{item}/codes", owner, "Make codes", "", makeCodes, listsPage},
		{"POST " + sale + "/items/{item}/units", owner, "Upload units", "", upload, nil},
		{"POST " + sale + "/roster", owner, "Upload a roster", "", upload, nil},

		page(sale+"/find", helper, findPage), page(sale+"/refunds", owner, refundsPage),
		{"POST " + sale + "/assign", helper, "Assign an order", "", assign, findPage},
		{"POST " + sale + "/orders/{order}/swap", helper, "Swap a unit", "", swap, findPage},
		{"POST " + sale + "/orders/{order}/confirm", owner, "Confirm a payment", "Has this order been paid?", confirm, findPage},
		{"POST " + sale + "/orders/{order}/cancel", owner, "Cancel an order", "End this order? The buyer loses it, or a refund that was due counts as made.", cancel, findPage},
		{"POST " + sale + "/items/{item}/withhold", owner, "Withhold a unit, or put it back", "", withhold, findPage},
		{"POST " + sale + "/roster/renew", owner, "Renew a code", "Give this person a new code? Their old link stops working.", renewCode, findPage},
		{"POST " + sale + "/roster/remove", owner, "Remove a buyer", "Take this person off the list? Their orders stay.", strike, findPage},

		page("/admin/people", owner, peoplePage), {"POST /admin/people", owner, "Add a person", "", invite, peoplePage},
		{"POST /admin/people/reset", owner, "Reset a password", "Sign this person out, and make a link for a new password?", resetPassword, peoplePage},
		{"POST /admin/people/remove", owner, "Remove a person", "Remove this person? They are signed out at once.", removePerson, peoplePage},
		page("/admin/history", owner, historyPage),
		page("/admin/checks", owner, checksPage), {"POST /admin/checks", owner, "", "", runRehearsal, checksPage},
		{"POST /admin/webhooks/{webhook}/resend", owner, "Send events again", "", resend, checksPage},
	}
}

// Add serves the console under /admin, and uploaded pictures.
func Add(mux *http.ServeMux, opts Options) {
	c := &console{
		Options: opts, pages: template.Must(template.ParseFS(files, "pages/*.html")), chinese: newCatalog(file("zh.json")),
		signIns: throttle.New(time.Minute, 10), hashes: throttle.New(2*time.Second, 30), pictures: web.NewMemo[string](32 << 20),
	}
	assets := web.Assets{}
	c.style = assets.Add("console.css", slices.Concat([]byte(web.BaseStyle), file("assets/uplot.min.css"), file("assets/console.css")))
	c.script = assets.Add("console.js", slices.Concat([]byte("/*\n"), file("assets/uplot.LICENSE"), []byte("*/\n"), file("assets/uplot.min.js"), file("assets/console.js")))
	mux.Handle("GET /admin/assets/{asset}", assets)
	mux.HandleFunc("GET /pictures/{picture}", c.servePicture)
	mux.Handle("GET /{$}", http.RedirectHandler("/admin", http.StatusFound))
	sameSite := http.NewCrossOriginProtection()
	for _, route := range Routes() {
		mux.Handle(route.Pattern, sameSite.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { c.serve(route, w, r) })))
	}
}
