package cashier

import (
	"strconv"

	"dibs/internal/app"
)

// Addresses are the URLs by which a node reaches the three stand-ins.
type Addresses struct{ Stripe, WeChat, Alipay string }

// Providers sets up a node in this process, which makes so many calls a second at most.
func (a Addresses) Providers(rate int) app.Providers {
	merchant, provider := MerchantKey().PrivatePEM(), ProviderKey().PublicPEM()
	return app.Providers{
		StripeURL: a.Stripe, WeChatURL: a.WeChat, WeChatLoginURL: a.WeChat, AlipayURL: a.Alipay + AlipayPath,
		WeChatAppID: WeChatAppID, WeChatMerchantID: WeChatMerchantID, WeChatSerial: WeChatSerial,
		WeChatPublicKeyID: WeChatPublicKeyID, AlipayAppID: AlipayAppID, AlipaySellerID: AlipaySellerID,
		PaymentRate: rate,
		ProviderKeys: app.ProviderKeys{
			StripeKey: StripeKey, StripeWebhookSecret: StripeWebhookSecret,
			WeChatAppSecret: WeChatAppSecret, WeChatPrivateKey: merchant, WeChatAPIKey: WeChatAPIKey,
			WeChatPublicKey: provider, AlipayPrivateKey: merchant, AlipayPublicKey: provider,
		},
	}
}

// Environ is Providers for a node that is a process of its own.
func (a Addresses) Environ(rate int) []string {
	p := a.Providers(rate)
	return []string{
		"DIBS_STRIPE_URL=" + p.StripeURL,
		"DIBS_STRIPE_KEY=" + p.StripeKey,
		"DIBS_STRIPE_WEBHOOK_SECRET=" + p.StripeWebhookSecret,
		"DIBS_WECHAT_URL=" + p.WeChatURL,
		"DIBS_WECHAT_APP_ID=" + p.WeChatAppID,
		"DIBS_WECHAT_APP_SECRET=" + p.WeChatAppSecret,
		"DIBS_WECHAT_LOGIN_URL=" + p.WeChatLoginURL,
		"DIBS_WECHAT_MERCHANT_ID=" + p.WeChatMerchantID,
		"DIBS_WECHAT_SERIAL=" + p.WeChatSerial,
		"DIBS_WECHAT_PRIVATE_KEY=" + p.WeChatPrivateKey,
		"DIBS_WECHAT_API_KEY=" + p.WeChatAPIKey,
		"DIBS_WECHAT_PUBLIC_KEY_ID=" + p.WeChatPublicKeyID,
		"DIBS_WECHAT_PUBLIC_KEY=" + p.WeChatPublicKey,
		"DIBS_ALIPAY_URL=" + p.AlipayURL,
		"DIBS_ALIPAY_APP_ID=" + p.AlipayAppID,
		"DIBS_ALIPAY_SELLER_ID=" + p.AlipaySellerID,
		"DIBS_ALIPAY_PRIVATE_KEY=" + p.AlipayPrivateKey,
		"DIBS_ALIPAY_PUBLIC_KEY=" + p.AlipayPublicKey,
		"DIBS_PAYMENT_RATE=" + strconv.Itoa(p.PaymentRate),
	}
}
