package console

import (
	"net/url"
	"strings"

	"dibs/internal/account/signin"
	"dibs/internal/payment"
	"dibs/internal/payment/alipay"
	"dibs/internal/payment/stripe"
	"dibs/internal/payment/wechat"
	"dibs/internal/sale"
)

// A secret's field is named after its variable, as its refusals are.

var providerOfConnection = map[string]sale.Provider{
	"stripe": sale.ProviderStripe, "wechatpay": sale.ProviderWeChat, "alipay": sale.ProviderAlipay,
}

// paymentTest tries a provider. If new settings fail, restore brings back those from before, which buyers may be paying by.
func (req *request) paymentTest(p sale.Provider, restore func() error) func() error {
	replacesSettings := req.Payments.IsSetUp(p) && req.Form.Has("test")
	return func() error {
		err := req.Payments.Test(req.ctx, p)
		if err == nil || !replacesSettings || restore() != nil {
			return err
		}
		_ = req.Payments.Test(req.ctx, p) // Its health is that of the settings from before.
		return sale.Refuse(sale.CodeUnavailable, "console.pay.keptOld", sale.Text("reason", req.Lang.Say(req.refusal(err).Message)))
	}
}

func (req *request) stripeForm() connectionForm {
	current, _ := req.Stripe.Get()
	save := func() error {
		return req.Stripe.Save(req.ctx, stripe.Settings{
			URL: typed(req.Form, "stripe-url"), Key: typed(req.Form, "DIBS_STRIPE_KEY"),
			WebhookSecret: typed(req.Form, "DIBS_STRIPE_WEBHOOK_SECRET"),
		})
	}
	restore := func() error { return req.Stripe.Save(req.ctx, current) }
	return connectionForm{req.Stripe, url.Values{"stripe-url": {current.URL}}, save, req.paymentTest(sale.ProviderStripe, restore)}
}

func (req *request) weChatPayForm() connectionForm {
	current, _ := req.WeChatPay.Get()
	values := url.Values{
		"/admin/settings/wechatpay wechat-app-id": {current.AppID},
		"wechat-merchant-id":                      {current.MerchantID}, "wechat-serial": {current.Serial}, "wechat-url": {current.URL},
		"wechat-public-key-id": {current.PublicKeyID}, "DIBS_WECHAT_PUBLIC_KEY": {current.PublicKey},
	}
	save := func() error {
		return req.WeChatPay.Save(req.ctx, wechat.Settings{
			URL: typed(req.Form, "wechat-url"), AppID: typed(req.Form, "wechat-app-id"),
			MerchantID: typed(req.Form, "wechat-merchant-id"), Serial: typed(req.Form, "wechat-serial"),
			PrivateKey: typed(req.Form, "DIBS_WECHAT_PRIVATE_KEY"), APIKey: typed(req.Form, "DIBS_WECHAT_API_KEY"),
			PublicKeyID: typed(req.Form, "wechat-public-key-id"), PublicKey: typed(req.Form, "DIBS_WECHAT_PUBLIC_KEY"),
		})
	}
	restore := func() error { return req.WeChatPay.Save(req.ctx, current) }
	return connectionForm{req.WeChatPay, values, save, req.paymentTest(sale.ProviderWeChat, restore)}
}

func (req *request) weChatLoginForm() connectionForm {
	current, _ := req.SignIn.WeChat.Get()
	values := url.Values{"wechat-app-id": {current.AppID}, "wechat-login-url": {current.URL}}
	save := func() error {
		return req.SignIn.WeChat.Save(req.ctx, signin.WeChatSettings{
			AppID: typed(req.Form, "wechat-app-id"), AppSecret: typed(req.Form, "DIBS_WECHAT_APP_SECRET"),
			URL: typed(req.Form, "wechat-login-url"),
		})
	}
	return connectionForm{req.SignIn.WeChat, values, save, req.providerTest(sale.WayWeChat)}
}

func (req *request) alipayForm() connectionForm {
	current, _ := req.Alipay.Get()
	values := url.Values{
		"alipay-app-id": {current.AppID}, "alipay-seller-id": {current.SellerID}, "alipay-url": {current.URL},
		"DIBS_ALIPAY_PUBLIC_KEY": {current.PublicKey},
	}
	save := func() error {
		return req.Alipay.Save(req.ctx, alipay.Settings{
			URL: typed(req.Form, "alipay-url"), AppID: typed(req.Form, "alipay-app-id"), SellerID: typed(req.Form, "alipay-seller-id"),
			PrivateKey: typed(req.Form, "DIBS_ALIPAY_PRIVATE_KEY"), PublicKey: typed(req.Form, "DIBS_ALIPAY_PUBLIC_KEY"),
		})
	}
	restore := func() error { return req.Alipay.Save(req.ctx, current) }
	return connectionForm{req.Alipay, values, save, req.paymentTest(sale.ProviderAlipay, restore)}
}

// NoticeURL is the address to give a provider.
func (req *request) NoticeURL(p sale.Provider) string { return req.baseURL() + payment.NoticePath(p) }

// StripeEvents lists those that its webhook must send.
func (*request) StripeEvents() string { return strings.Join(stripe.Events, ", ") }
