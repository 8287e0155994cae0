package console

import (
	"fmt"
	"slices"

	"dibs/internal/sale"
	"dibs/internal/staff"
)

// Controls sums up what the live page's forms were drawn from, so that the page can tell when they are stale.
func (req *request) Controls() string {
	s := req.Sale
	return fmt.Sprint(s.Paused, s.OpensAt.Unix(), s.ClosesAt.Unix(), s.TimeZone, s.Notice)
}

// HasOpened and HasClosed tell templates which controls still apply.
func (req *request) HasOpened() bool { return !req.Sale.OpensAt.After(req.Engine.Now()) }

func (req *request) HasClosed() bool { return req.Sale.Phase(req.Engine.Now()) == sale.PhaseClosed }

// steer pauses or resumes a sale, and sets its notice. A fault in the notice must not hold up a pause.
func steer(req *request) error {
	err := editSale(req)
	isOnlyNotice := func(refusal *sale.Error) bool { return refusal.Field == "notice" }
	if !req.Form.Has("paused") || !slices.ContainsFunc(sale.Refusals(err), isOnlyNotice) {
		return err
	}
	isPaused := req.Form.Get("paused") == "true"
	state, failure := req.Admin.EditSale(req.ctx, req.Sale.ID, func(t *sale.Terms) {
		before := *t
		t.Paused = isPaused
		req.noted.Changes = staff.TermChanges(&before, t)
	})
	if failure != nil {
		return failure
	}
	req.note()
	req.State = state
	req.Advice = req.T("console.live.onlyPaused", sale.Text("phase", req.Phase(state.Sale)))
	return err
}

func postpone(req *request) error {
	if _, err := req.readComingTime("opens_at"); err != nil {
		return err
	}
	return editSale(req)
}

func closeNow(req *request) error {
	if !req.HasOpened() {
		return sale.Refuse(sale.CodeConflict, "console.live.notOpenToClose")
	}
	if req.HasClosed() {
		return req.doneIfChanged(nil)
	}
	err := req.revise(func(s sale.Sale) (sale.Terms, error) {
		s.ClosesAt = req.Engine.Now()
		return s.Terms, nil
	})
	return req.done(err)
}
