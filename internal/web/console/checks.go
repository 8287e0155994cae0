package console

import (
	"cmp"
	"net/url"

	"dibs/internal/feed"
	"dibs/internal/sale"
	"dibs/internal/tools/rehearse"
)

const (
	// maxRehearsal is a crowd that a page can wait for.
	maxRehearsal    = 100_000
	failuresPerHook = 20
)

type hookFailures struct {
	ID, Host string
	Failures []feed.Failure
}

func checksPage(v *visit) error {
	v.initial = url.Values{"buyers": {"20000"}, "stock": {"1000"}}
	hooks, err := v.Webhooks.List(v.ctx)
	var shown []hookFailures
	for _, hook := range hooks {
		failures, failure := v.Webhooks.Failures(v.ctx, hook.ID, 0, failuresPerHook)
		address, _ := url.Parse(hook.URL) // the rest of it may hold a secret
		err, shown = cmp.Or(err, failure), append(shown, hookFailures{hook.ID, cmp.Or(address, new(url.URL)).Host, failures})
	}
	if err != nil {
		return err
	}
	return show(v, "checks", "Checks", shown)
}

func resend(v *visit) error {
	_, err := v.Webhooks.Resend(v.ctx, v.r.PathValue("webhook"), 0)
	return v.done(err, v.r.PathValue("webhook"))
}

func runRehearsal(v *visit) error {
	crowd := rehearse.Crowd{Connections: 200, Lanes: 1, Draw: v.Form.Get("mode") == "draw"}
	for name, into := range map[string]*int{"buyers": &crowd.Buyers, "stock": &crowd.Stock} {
		number, err := wholeNumber(name, v.Form.Get(name))
		if err != nil || number < 1 || number > maxRehearsal {
			return sale.Invalid(name, "must be from %d to %d", 1, maxRehearsal)
		}
		*into = int(number)
	}
	if !v.rehearsing.TryLock() {
		return sale.Errorf(sale.CodeConflict, "A rehearsal is running already. Wait for it to end.")
	}
	defer v.rehearsing.Unlock()
	report, err := v.Rehearse(v.r.Context(), crowd)
	if err != nil {
		return err
	}
	return show(v, "rehearsal", "Rehearsal", report)
}
