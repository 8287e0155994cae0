package console

import (
	"slices"
	"strings"
	"time"

	"dibs/internal/sale"
	"dibs/internal/staff"
)

// rosterActions are those after which somebody may have a link that is in no earlier download.
var rosterActions = []string{staff.ActionUploadRoster, staff.ActionAddBuyer, staff.ActionCorrectBuyer, staff.ActionRenewCode}

// point is one line of a sale's readiness list.
type point struct {
	Topic sale.MessageKey
	OK    bool
	Texts []string
	// Page is where an owner sees to it.
	Page string
}

// Readiness is worked out from the sale's state each time, for templates.
func (req *request) Readiness() []point {
	points := []point{req.stockPoint(), req.signInPoint()}
	if hasPrice(req.Sale.Items) || req.Sale.HoldSeconds > 0 {
		points = append(points, req.paymentPoint())
	}
	return append(points, req.linksPoint(), req.openingPoint())
}

// okUnless makes a point that is in order unless there are faults.
func okUnless(topic sale.MessageKey, page, fine string, faults ...string) point {
	if len(faults) > 0 {
		return point{Topic: topic, Texts: faults, Page: page}
	}
	return point{Topic: topic, OK: true, Texts: []string{fine}, Page: page}
}

// maxItemFaults keeps the list short for a sale with hundreds of items.
const maxItemFaults = 5

func (req *request) stockPoint() point {
	var faults []string
	for index := range req.Sale.Offered() {
		faults = append(faults, req.ItemFaults(index)...)
	}
	if req.hasNoStock() {
		faults = []string{req.T("console.live.noStock")}
	}
	faults = faults[:min(len(faults), maxItemFaults)]
	// The list is not redrawn for each order, so it does not say how many are left.
	inAll := req.T("console.ready.stockInAll", sale.Int("total", req.State.Sum().Total()+req.Sale.Scheduled()))
	return okUnless("console.ready.stock", req.At("/lists"), inAll, faults...)
}

// ItemFaults says what an item lacks, for templates.
func (req *request) ItemFaults(index int) (faults []string) {
	item, stock := req.Sale.Items[index], req.Stock(index)
	name := req.ItemName(item.ID)
	if strings.HasPrefix(name, itemIDPrefix) && item.Title == "" {
		faults = append(faults, req.T("console.ready.noName", sale.Text("item", name)))
	}
	if offersNothing(stock, item.Scheduled) {
		faults = append(faults, req.T("console.ready.emptyItem", sale.Text("item", name)))
	}
	if wanted := item.ComingUnits(); wanted > item.Scheduled {
		faults = append(faults, req.T("console.releases.short", sale.Int("units", wanted), sale.Int("count", item.Scheduled)))
	}
	return faults
}

func (req *request) signInPoint() point {
	var faults, ways []string
	if key := req.signInObstacle(); key != "" {
		faults = append(faults, req.T(key))
	} else if len(req.BrokenWays()) > 0 {
		faults = append(faults, req.T("console.ready.brokenWay"))
	}
	for _, way := range req.Sale.Ways() {
		ways = append(ways, req.T(wayLabels[way]))
	}
	if req.Sale.SignInURL != "" {
		ways = append(ways, req.Sale.SignInURL)
	}
	page := req.At("/edit#who")
	if req.Sale.Audience == sale.AudienceRoster && req.Sale.Members == 0 {
		page = req.At("/lists")
	}
	return okUnless("console.ready.signIn", page, strings.Join(ways, " · "), faults...)
}

func (req *request) paymentPoint() point {
	fine := req.T("console.ready.payInTime", sale.Text("span", req.Span(time.Duration(req.Sale.HoldSeconds)*time.Second)))
	if req.PaidOutside() {
		fine = req.T("console.ready.paidOutside")
	}
	faults := req.ProviderNotices()
	for _, item := range req.Sale.Offered() {
		if item.Price == 0 && req.Sale.HoldSeconds > 0 && len(faults) < maxItemFaults {
			faults = append(faults, req.T("console.ready.freeButHeld", sale.Text("item", req.ItemName(item.ID))))
		}
	}
	return okUnless("console.ready.payment", req.At("/edit#payment"), fine, faults...)
}

func (req *request) linksPoint() point {
	const topic sale.MessageKey = "console.ready.links"
	page := req.At("/lists")
	var faults []string
	if req.Local() {
		faults = append(faults, req.T("console.localLinks"))
	}
	needsPersonalLinks := req.Sale.Audience == sale.AudienceRoster && slices.Equal(req.Sale.Ways(), []sale.Way{sale.WayCode})
	if !needsPersonalLinks {
		return okUnless(topic, req.At("#share"), req.T("console.ready.oneLink"), faults...)
	}
	invited, _ := req.Mail.InvitedCount(req.ctx, req.Sale) // A ledger that fails is shown as that.
	mailed := req.T("console.ready.mailed", sale.Int("count", invited), sale.Int("members", req.Sale.Members))
	download := req.latestNote(staff.ActionDownloadPersonalLinks)
	isOutdatedBy := func(action string) bool { return req.latestNote(action).ID > download.ID }
	switch {
	case invited > 0 && invited >= req.Sale.Members:
		return okUnless(topic, page, mailed, faults...)
	case download.ID > 0 && !slices.ContainsFunc(rosterActions, isOutdatedBy):
		downloaded := req.T("console.ready.downloaded", sale.Text("name", download.Actor), sale.Text("time", req.Time(req.Sale, download.At)))
		return okUnless(topic, page, downloaded, faults...)
	case invited > 0:
		return okUnless(topic, req.At("/mail"), "", append(faults, mailed)...)
	}
	return okUnless(topic, page, "", append(faults, req.T("console.ready.linksNotOut"))...)
}

// latestNote is zero if the sale has none of an action.
func (req *request) latestNote(action string) staff.Note {
	notes, _ := req.Journal.Notes(req.ctx, staff.NoteQuery{Sale: req.Sale.ID, Action: action, Limit: 1})
	if len(notes) == 0 {
		return staff.Note{}
	}
	return notes[0]
}

func (req *request) openingPoint() point {
	s := req.Sale
	text := req.T("console.ready.opened", sale.Text("time", req.Time(s, s.OpensAt)))
	if !req.HasOpened() {
		text = req.T("console.ready.opensIn", sale.Text("time", req.Time(s, s.OpensAt)),
			sale.Text("span", req.Span(s.OpensAt.Sub(req.Engine.Now()))))
	}
	if req.HasDraw() {
		text = req.T("console.ready.entry", sale.Text("time", req.Time(s, s.EntryOpensAt))) + " " + text
	}
	var faults []string
	if s.Paused {
		faults = []string{text, req.T("console.ready.paused")}
	}
	return okUnless("console.ready.opening", req.At("/edit"), text, faults...)
}
