package console

import (
	"net/url"
	"slices"
	"strconv"

	"dibs/internal/admin"
	"dibs/internal/sale"
)

// A sale's form has a box for each provider.

const providerBox = "pay_by_"

var providerLabels = map[sale.Provider]sale.MessageKey{
	sale.ProviderStripe:  "console.pay.stripe",
	sale.ProviderWeChat:  "console.pay.wechat",
	sale.ProviderAlipay:  "console.pay.alipay",
	sale.ProviderPretend: "console.pay.pretend",
}

func providersForm(t *sale.Terms) url.Values {
	form := url.Values{}
	for _, p := range sale.AllProviders {
		form.Set(providerBox+string(p), strconv.FormatBool(t.TakesPaymentBy(p)))
	}
	return form
}

// readProvider applies one box.
func readProvider(t *sale.Terms, ticked sale.Provider, isOn bool) {
	isLeftOut := func(p sale.Provider) bool { return (p == ticked && !isOn) || (p != ticked && !t.TakesPaymentBy(p)) }
	t.Payment = slices.DeleteFunc(slices.Clone(sale.AllProviders), isLeftOut)
}

// The exported methods below are for templates.

// ProviderBoxes returns one for each provider that is set up, or that the sale has already.
func (req *request) ProviderBoxes(action string) (boxes []field) {
	for _, p := range sale.AllProviders {
		box := req.Field(action, providerBox+string(p), "checkbox", providerLabels[p])
		if req.Payments.IsTest(p) {
			box.Hint = req.T("console.pay.testMode")
		}
		if req.Payments.IsSetUp(p) || box.Value == "true" {
			boxes = append(boxes, box)
		}
	}
	return boxes
}

// ProviderName is a provider's in the page's language.
func (req *request) ProviderName(p sale.Provider) string {
	if p == "" {
		return req.T("console.pay.ownCheckout")
	}
	return req.T(providerLabels[p])
}

// ProviderNotices tells of each of the sale's providers that is missing, fails or is in test mode.
func (req *request) ProviderNotices() (texts []string) {
	for _, p := range req.Sale.Payment {
		name := sale.Text("provider", req.ProviderName(p))
		switch {
		case !req.Payments.IsSetUp(p):
			texts = append(texts, req.T("console.pay.notSetUp", name))
		case req.Payments.Failure(p) != nil:
			texts = append(texts, req.T("console.pay.fails", name))
		}
		if req.Payments.IsTest(p) {
			texts = append(texts, req.T("console.pay.inTestMode", name))
		}
	}
	if req.IsOwner() && req.lacksWayToPay() {
		texts = append(texts, req.T("console.pay.noWayToPay"))
	}
	if req.IsOwner() && len(req.Sale.Payment) > 0 && req.hasFailedRefund() {
		texts = append(texts, req.T("console.pay.refundFailed"))
	}
	return texts
}

// lacksWayToPay is true only where a provider is set up, since it was then most likely forgotten.
func (req *request) lacksWayToPay() bool {
	s := req.Sale
	isPaidByHand := s.HoldSeconds > 0 && hasPrice(s.Items) && len(s.Payment) == 0 && s.CheckoutURL == ""
	return isPaidByHand && slices.ContainsFunc(sale.RealProviders, req.Payments.IsSetUp)
}

func (req *request) hasFailedRefund() bool {
	query := admin.PaymentQuery{Filter: admin.OpenRefunds, Limit: rowsPerPage}
	open, _ := req.Admin.Payments(req.ctx, req.Sale, query) // A ledger that fails is shown as that.
	return slices.ContainsFunc(open, func(p admin.Payment) bool { return p.Refund.Status == sale.RefundFailed })
}
