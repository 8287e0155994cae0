package cashier

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"math/big"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"dibs/test/rig"
)

// The merchant at WeChat Pay, and the person who uses WeChat unless rig.VisitAs names another.
const (
	WeChatAppID       = "wx0123456789abcdef"
	WeChatAppSecret   = "app-secret-of-the-cashier"
	WeChatMerchantID  = "1900000001"
	WeChatSerial      = "1DDE55AD98ED71D6"
	WeChatAPIKey      = "0123456789abcdef0123456789abcdef"
	WeChatPublicKeyID = "PUB_KEY_ID_0119000000012026"
	WeChatOpenID      = "oUpF8uMuAJO_M2pxb1Q9zNjWeS6o"

	platformSerial = "5157F09EFDC096DE"
)

// WeChat starts a stand-in for WeChat Pay and for WeChat's login. It signs by a platform certificate unless a request
// names its public key.
func WeChat() *Cashier {
	return start("wechat", func(c *Cashier) face { return &weChat{Cashier: c, codes: map[string]string{}} })
}

type weChat struct {
	*Cashier
	// codes has the openid for each of the login's codes that has not been used.
	codes map[string]string
}

func (*weChat) kindOf(r *http.Request, _ []byte) string {
	switch at := r.URL.Path; {
	case at == "/h5":
		return "page"
	case strings.Contains(at, "/oauth2/"), at == "/v3/certificates":
		return path.Base(at)
	case strings.HasSuffix(at, "/close"):
		return "close"
	case strings.HasSuffix(at, "/refunds"):
		return "refund"
	case strings.Contains(at, "/refunds/"):
		return "refunds"
	case r.Method == http.MethodPost:
		return "start"
	}
	return "query"
}

var (
	weChatAuthorization = regexp.MustCompile(`^WECHATPAY2-SHA256-RSA2048 mchid="` + WeChatMerchantID +
		`",nonce_str="(.+)",timestamp="(\d+)",serial_no="` + WeChatSerial + `",signature="(.+)"$`)
	weChatTradeID = regexp.MustCompile(`^[\w*-]{6,32}$`)
	// WeChat Pay takes only characters of up to three bytes.
	weChatText = regexp.MustCompile(`^[\x{0}-\x{FFFF}]+$`)
)

func (c *weChat) answer(w http.ResponseWriter, r *http.Request, body []byte) {
	kind := c.kindOf(r, body)
	if kind == "authorize" || kind == "access_token" {
		c.login(w, r)
		return
	}
	given := weChatAuthorization.FindStringSubmatch(r.Header.Get("Authorization"))
	if given == nil || !MerchantKey().Signed(r.Method+"\n"+r.URL.RequestURI()+"\n"+given[2]+"\n"+given[1]+"\n"+string(body)+"\n", given[3]) {
		writeJSON(w, http.StatusUnauthorized, toJSON(object{"code": "SIGN_ERROR", "message": "签名错误"}))
		return
	}
	status, answer := c.act(kind, r, body)
	var data []byte
	if answer != nil {
		data = toJSON(answer)
	}
	signAsWeChat(w.Header(), cmp.Or(r.Header.Get("Wechatpay-Serial"), platformSerial), data, 0)
	writeJSON(w, status, data)
}

func (c *weChat) login(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	switch code := query.Get("code"); {
	case query.Get("scope") == "snsapi_base" && query.Get("appid") == WeChatAppID:
		code = rand.Text()
		c.codes[code] = cmp.Or(query.Get(rig.LoginHint), WeChatOpenID)
		http.Redirect(w, r, query.Get("redirect_uri")+"&code="+code+"&state="+query.Get("state"), http.StatusFound)
	case query.Get("secret") != WeChatAppSecret:
		writeJSON(w, http.StatusOK, toJSON(object{"errcode": 40125, "errmsg": "invalid appsecret"}))
	case c.codes[code] == "":
		writeJSON(w, http.StatusOK, toJSON(object{"errcode": 40029, "errmsg": "invalid code"}))
	default:
		writeJSON(w, http.StatusOK, toJSON(object{"openid": c.codes[code]}))
		delete(c.codes, code)
	}
}

func signAsWeChat(header http.Header, serial string, body []byte, age time.Duration) {
	sent, nonce := strconv.FormatInt(time.Now().Add(-age).Unix(), 10), rand.Text()
	header.Set("Wechatpay-Serial", serial)
	header.Set("Wechatpay-Timestamp", sent)
	header.Set("Wechatpay-Nonce", nonce)
	header.Set("Wechatpay-Signature", ProviderKey().sign(sent+"\n"+nonce+"\n"+string(body)+"\n"))
}

type weChatRequest struct {
	Appid, Mchid, Description string
	Trade                     string    `json:"out_trade_no"`
	Refund                    string    `json:"out_refund_no"`
	Expires                   time.Time `json:"time_expire"`
	NoticeURL                 string    `json:"notify_url"`
	Amount                    struct{ Total, Refund int64 }
	Payer                     struct{ Openid string }
	Scene                     struct {
		Address string `json:"payer_client_ip"`
	} `json:"scene_info"`
}

func (c *weChat) act(kind string, r *http.Request, body []byte) (int, object) {
	var in weChatRequest
	_ = json.Unmarshal(body, &in)
	named := path.Base(strings.TrimSuffix(r.URL.Path, "/close"))
	t := c.trades[cmp.Or(in.Trade, named)]
	switch {
	case kind == "certificates":
		return http.StatusOK, object{"data": []object{{"serial_no": platformSerial, "encrypt_certificate": seal(platformCertificate())}}}
	case kind == "start":
		return c.create(named, in)
	case kind == "refunds":
		return c.findRefund(named)
	case t == nil:
		return http.StatusNotFound, object{"code": "ORDER_NOT_EXIST"}
	case kind == "refund":
		if made := c.refund(t, in.Refund, in.Amount.Refund); made != nil && in.Amount.Total == t.Amount {
			return http.StatusOK, weChatRefund(t, made)
		}
		return http.StatusForbidden, object{"code": "NOT_ENOUGH", "message": "基本账户余额不足"}
	case kind == "close" && t.State == Paid:
		return http.StatusBadRequest, object{"code": "ORDER_PAID"}
	case kind == "close":
		t.State = Closed
		return http.StatusNoContent, nil
	}
	return http.StatusOK, weChatTrade(t)
}

func (c *weChat) create(kind string, in weChatRequest) (int, object) {
	lacksSome := (kind == "jsapi" && in.Payer.Openid != WeChatOpenID) || (kind == "h5" && in.Scene.Address == "")
	isOurs := in.Appid == WeChatAppID && in.Mchid == WeChatMerchantID
	isDescribed := len(in.Description) <= 127 && weChatText.MatchString(in.Description)
	if lacksSome || !isOurs || !isDescribed || !weChatTradeID.MatchString(in.Trade) || strings.Contains(in.NoticeURL, "?") {
		return http.StatusBadRequest, object{"code": "PARAM_ERROR"}
	}
	t := c.trades[in.Trade]
	if t == nil {
		t = c.add(&Trade{ID: in.Trade, Kind: kind, Currency: "CNY", Amount: in.Amount.Total, Deadline: in.Expires, noticeURL: in.NoticeURL})
	}
	if t.Kind != kind || t.State != Unpaid || !t.Deadline.Equal(in.Expires) {
		return http.StatusBadRequest, object{"code": "INVALID_REQUEST"}
	}
	return http.StatusOK, map[string]object{
		"native": {"code_url": "weixin://wxpay/bizpayurl?prepay_id=" + t.Handle},
		"h5":     {"h5_url": c.URL + "/h5?prepay_id=" + t.Handle},
		"jsapi":  {"prepay_id": t.Handle},
	}[kind]
}

func (c *weChat) findRefund(id string) (int, object) {
	if t := c.trades[id[:max(0, strings.LastIndex(id, "_"))]]; t != nil {
		for i := range t.Refunds {
			if t.Refunds[i].ID == id {
				return http.StatusOK, weChatRefund(t, &t.Refunds[i])
			}
		}
	}
	return http.StatusNotFound, object{"code": "RESOURCE_NOT_EXISTS"}
}

func weChatTrade(t *Trade) object {
	state := map[State]string{Unpaid: "NOTPAY", Paid: "SUCCESS", Closed: "CLOSED"}[t.State]
	if t.Refunded() > 0 {
		state = "REFUND"
	}
	return object{
		"appid": WeChatAppID, "mchid": WeChatMerchantID, "out_trade_no": t.ID, "transaction_id": t.Ref, "trade_state": state,
		"amount": object{"total": t.Amount, "payer_total": t.Amount - 1, "currency": t.Currency},
	}
}

func weChatRefund(t *Trade, r *Refund) object {
	status := map[Outcome]string{Done: "SUCCESS", Slow: "PROCESSING", Failed: "CLOSED"}[r.Outcome]
	return object{
		"mchid": WeChatMerchantID, "out_trade_no": t.ID, "transaction_id": t.Ref, "out_refund_no": r.ID, "refund_id": r.Ref,
		"status": status, "refund_status": status, "amount": object{"total": t.Amount, "refund": r.Amount},
	}
}

func platformCertificate() []byte {
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().AddDate(1, 0, 0)}
	key := ProviderKey()
	return []byte(toPEM("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key.PrivateKey))))
}

func seal(plain []byte) object {
	gcm, nonce := must(cipher.NewGCM(must(aes.NewCipher([]byte(WeChatAPIKey))))), rand.Text()[:12]
	return object{
		"algorithm": "AEAD_AES_256_GCM", "nonce": nonce, "associated_data": "transaction",
		"ciphertext": gcm.Seal(nil, []byte(nonce), plain, []byte("transaction")),
	}
}

func (c *weChat) open(link string) *Trade {
	_, query, _ := strings.Cut(link, "prepay_id=")
	given, _ := url.ParseQuery("prepay_id=" + query)
	t := c.trades[given.Get("prepay_id")]
	if t != nil && given.Has("redirect_url") {
		t.doneURL = given.Get("redirect_url")
	}
	return t
}

func (*weChat) notification(t *Trade, r *Refund, twist Twist) Notification {
	kind, about := "TRANSACTION.SUCCESS", weChatTrade(t)
	if r != nil {
		about = weChatRefund(t, r)
		kind = "REFUND." + about["status"].(string)
	}
	if twist.OtherMerchant {
		about["mchid"] = "1900000002"
	}
	n := Notification{Header: http.Header{}, Body: toJSON(object{"event_type": kind, "resource": seal(toJSON(about))})}
	// A merchant who is moving to the public key gets both kinds.
	serial := WeChatPublicKeyID
	if t.Ref[len(t.Ref)-1]%2 == 0 {
		serial = platformSerial
	}
	signAsWeChat(n.Header, serial, n.Body, twist.Age)
	return n
}
