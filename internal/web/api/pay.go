package api

import (
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/skip2/go-qrcode"

	"dibs/internal/payment"
	"dibs/internal/sale"
)

const (
	maxNotification = 256 << 10
	payerPath       = "/v1/payments/wechat/payer"
	qrPixels        = 480
)

type payRequest struct {
	Provider  sale.Provider `json:"provider" enum:"stripe,wechat,alipay" doc:"One of the sale's."`
	ReturnURL string        `json:"return_url,omitempty" doc:"The page to come back to, at this server or an allowed origin. By default the sale's."`
	OpenID    string        `json:"openid,omitempty" doc:"Inside WeChat, the payer's. Without it, the answer's url fetches it, and comes back with #order=…&openid=…."`
}

type payAction struct {
	URL     string                   `json:"url,omitempty" doc:"Where to send the buyer. WeChat Pay needs a Referer with it."`
	QR      string                   `json:"qr,omitempty" doc:"The text of a QR code for WeChat to scan."`
	QRImage string                   `json:"qr_image,omitempty" doc:"That code, as a data URL."`
	WeChat  *payment.WeChatArguments `json:"wechat,omitempty" doc:"The arguments of getBrandWCPayRequest, inside WeChat."`
	DoneURL string                   `json:"done_url,omitempty" doc:"Where to go after paying by qr or wechat. It has the provider asked at once."`
}

type payInput struct {
	OrderPath
	Body payRequest
}

type noticeInput struct {
	Provider sale.Provider `path:"provider" enum:"stripe,wechat,alipay"`
	RawBody  []byte
}

type returnInput struct {
	Payment string `path:"payment"`
}

type payerInput struct {
	Order     string `query:"order"`
	ReturnURL string `query:"to"`
	Code      string `query:"code"`
}

func (s *server) payRoutes() {
	pay := forBuyer(op(http.MethodPost, "/v1/orders/{order}/pay", "pay-order", "Begin to pay for one's own held order"))
	direct[payInput, body[payAction]](s, pay, s.pay)

	forProvider := func(method, path, id, summary string) huma.Operation {
		operation := op(method, path, id, summary)
		operation.Tags = []string{"Payment providers"}
		return operation
	}
	notify := forProvider(http.MethodPost, "/v1/payments/{provider}", "take-notification", "Take a provider's signed notification")
	notify.DefaultStatus = http.StatusOK
	notify.Responses = map[string]*huma.Response{
		"200": {Description: "The word success.", Content: map[string]*huma.MediaType{"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}}}},
	}
	direct[noticeInput, struct{}](s, notify, s.takeNotification)
	back := forProvider(http.MethodGet, "/v1/payments/{payment}/return", "return-from-payment",
		"Take a browser back from a provider, and send it to its page with #paid")
	direct[returnInput, redirection](s, redirecting(back), s.returnFromPayment)
	payer := forProvider(http.MethodGet, payerPath, "find-payer", "Take a browser back from WeChat with its openid")
	direct[payerInput, redirection](s, redirecting(payer), s.findPayer)
}

var openID = regexp.MustCompile(`^[\w-]{0,128}$`)

func (s *server) pay(w http.ResponseWriter, r *http.Request) error {
	buyer, err := s.authenticateBuyer(r)
	if err != nil {
		return err
	}
	asked, err := readBuyerBody[payRequest](w, r)
	if err != nil {
		return err
	}
	if !openID.MatchString(asked.OpenID) {
		return sale.RefuseField("openid", "field.openID")
	}
	request := payment.Request{
		Who: buyer, OrderID: r.PathValue("order"), Provider: asked.Provider, Site: s.baseURL(r),
		Payer: payment.Payer{UserAgent: r.UserAgent(), Address: s.proxies.ClientAddress(r).String(), OpenID: asked.OpenID},
	}
	if request.ReturnURL, err = s.cleanReturnURL(r, asked.ReturnURL); err != nil {
		return err
	}
	action, err := s.payments.Pay(r.Context(), request)
	if errors.Is(err, payment.ErrNeedsOpenID) {
		action, err = s.askWeChatForPayer(request)
	}
	if err != nil {
		return err
	}
	view := payAction{URL: action.URL, QR: action.QR, WeChat: action.WeChat, DoneURL: action.DoneURL}
	if action.QR != "" {
		picture, err := qrcode.Encode(action.QR, qrcode.Medium, qrPixels)
		if err != nil {
			return err
		}
		view.QRImage = "data:image/png;base64," + base64.StdEncoding.EncodeToString(picture)
	}
	return sendJSON(w, http.StatusOK, jsonType, noStore, view)
}

// cleanReturnURL keeps a payment from leading to a stranger's page. It drops the fragment, which Dibs sets.
func (s *server) cleanReturnURL(r *http.Request, address string) (string, error) {
	if address == "" {
		return "", nil
	}
	address, _, _ = strings.Cut(address, "#")
	u, err := sale.ParseURL("return_url", address)
	if err != nil {
		return "", err
	}
	own, _ := url.Parse(s.baseURL(r))
	origin := strings.ToLower(u.Scheme + "://" + u.Host)
	// Where every origin is allowed, a page may still name only its own.
	isCallers := slices.Contains(s.origins, "*") && origin == r.Header.Get("Origin")
	isOwn := strings.EqualFold(u.Host, own.Host) || strings.EqualFold(u.Host, r.Host)
	if u.User != nil || (!isOwn && !isCallers && !slices.Contains(s.origins, origin)) {
		return "", sale.RefuseField("return_url", "field.returnURL")
	}
	return address, nil
}

func (s *server) askWeChatForPayer(r payment.Request) (payment.Action, error) {
	if !s.signIn.IsSetUp(sale.WayWeChat) {
		return payment.Action{}, payment.ErrNeedsBrowser
	}
	query := url.Values{"order": {r.OrderID}, "to": {r.ReturnURL}}
	return payment.Action{URL: s.signIn.PayerURL(r.Site + payerPath + "?" + query.Encode())}, nil
}

// findPayer hands the page an openid as it is. That is no secret, and only lets its owner pay.
func (s *server) findPayer(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	order, err := s.engine.Order(r.Context(), query.Get("order"))
	if err != nil {
		return s.explainInPage(w, r, "", err)
	}
	page, err := s.cleanReturnURL(r, query.Get("to"))
	if page == "" || err != nil {
		page = sale.PageURL(s.baseURL(r), order.SaleID)
	}
	id, err := s.signIn.OpenID(r.Context(), query.Get("code"))
	if err == nil {
		redirect(w, page+"#"+url.Values{"order": {order.ID}, "openid": {id}}.Encode())
	}
	return s.explainInPage(w, r, order.SaleID, err)
}

func (s *server) returnFromPayment(w http.ResponseWriter, r *http.Request) error {
	page, err := s.payments.Return(r.Context(), r.PathValue("payment"))
	if err == nil {
		redirect(w, page+"#paid")
	} else if !acceptsJSON(r) {
		s.site.CannotShow(w, err)
		return nil
	}
	return err
}

// takeNotification answers with the word that Alipay requires. The others look only at the status.
func (s *server) takeNotification(w http.ResponseWriter, r *http.Request) error {
	data, err := readBytes(w, r, maxNotification) // Its signature covers every byte.
	if err != nil {
		return err
	}
	err = s.payments.Receive(r.Context(), sale.Provider(r.PathValue("provider")), r.Header, data)
	if refusal, ok := errors.AsType[*sale.Error](err); ok && refusal.Code == sale.CodeInvalid {
		return newProblem(http.StatusBadRequest, refusal)
	}
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain")
	w.Header().Set("Cache-Control", noStore)
	_, _ = io.WriteString(w, "success")
	return nil
}
