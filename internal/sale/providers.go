package sale

import (
	"cmp"
	"slices"
	"strings"
)

// Provider is a service that takes buyers' money for Dibs.
type Provider string

// The providers. Only the demo has the pretend one.
const (
	ProviderStripe  Provider = "stripe"
	ProviderWeChat  Provider = "wechat"
	ProviderAlipay  Provider = "alipay"
	ProviderPretend Provider = "pretend"
)

// RealProviders lists those that move money.
var RealProviders = []Provider{ProviderStripe, ProviderWeChat, ProviderAlipay}

// AllProviders adds the pretend one to them.
var AllProviders = append(slices.Clone(RealProviders), ProviderPretend)

// amountRule says which amounts a provider takes in one currency, in its minor units by ISO 4217.
type amountRule struct{ least, most, step int64 }

var stripeCurrencies = strings.Fields(`
	AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BWP BYN BZD CAD CDF CHF CLP CNY COP
	CRC CVE CZK DJF DKK DOP DZD EGP ETB EUR FJD FKP GBP GEL GIP GMD GNF GTQ GYD HKD HNL HTG HUF IDR ILS INR ISK JMD JOD JPY
	KES KGS KHR KMF KRW KWD KYD KZT LAK LBP LKR LRD LSL MAD MDL MGA MKD MMK MNT MOP MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK
	NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SEK SGD SHP SLE SOS SRD SZL THB TJS TND TOP TRY
	TTD TWD TZS UAH UGX USD UYU UZS VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW`)

// stripeMinimums are those that Stripe publishes. In any other currency the minimum follows the exchange rate.
var stripeMinimums = map[string]int64{
	"AED": 200, "AUD": 50, "BGN": 100, "BRL": 50, "CAD": 50, "CHF": 50, "CZK": 1500, "DKK": 250, "EUR": 50, "GBP": 30,
	"HKD": 400, "HUF": 17500, "INR": 50, "JPY": 50, "MXN": 1000, "MYR": 200, "NOK": 300, "NZD": 50, "PLN": 200, "RON": 200,
	"SEK": 300, "SGD": 50, "THB": 1000, "USD": 50,
}

// stripeMost has the eight digits that every way to pay at Stripe takes.
const stripeMost = 99_999_999

// StripeScale says how Stripe counts a currency: its amount is the one by ISO 4217 × times ÷ over.
func StripeScale(currency string) (times, over int64) {
	switch currency {
	case "ISK", "UGX":
		return 100, 1
	case "MGA":
		return 1, 100
	}
	return 1, 1
}

func stripeRule(currency string) (amountRule, bool) {
	times, over := StripeScale(currency)
	rule := amountRule{least: cmp.Or(stripeMinimums[currency], 1), most: stripeMost / times * over, step: over}
	if hasThreeDecimals := slices.Contains([]string{"BHD", "JOD", "KWD", "OMR", "TND"}, currency); hasThreeDecimals {
		rule.step = 10
	}
	return rule, slices.Contains(stripeCurrencies, currency)
}

// mostFen is what Alipay takes at once, and more than a payer's limit at WeChat Pay.
const mostFen = 100_000_000 * 100

// ruleFor reports whether the provider takes a currency, and which amounts of it.
func (p Provider) ruleFor(currency string) (amountRule, bool) {
	switch p {
	case ProviderStripe:
		return stripeRule(currency)
	case ProviderWeChat, ProviderAlipay:
		return amountRule{least: 1, most: mostFen, step: 1}, currency == "CNY"
	default:
		return amountRule{least: 1, most: maxAmount, step: 1}, currency != ""
	}
}

// Name is what buyers know the provider as.
func (p Provider) Name() string {
	names := map[Provider]string{ProviderStripe: "Stripe", ProviderWeChat: "WeChat Pay", ProviderAlipay: "Alipay"}
	return cmp.Or(names[p], string(p))
}

// cleanPayment checks the providers against the other terms.
func (t *Terms) cleanPayment() error {
	if len(t.Payment) == 0 {
		t.Payment = nil
		return nil
	}
	for i, p := range t.Payment {
		isKnown := slices.Contains(AllProviders, p)
		if !isKnown || slices.Index(t.Payment, p) != i {
			return RefuseProvider(p)
		}
		if _, takes := p.ruleFor(t.Currency); !takes {
			return RefuseField("currency", "field.providersCurrency", Text("provider", p.Name()))
		}
	}
	switch {
	case t.HoldSeconds == 0:
		return RefuseField("hold_seconds", "field.holdForPayment")
	case t.CheckoutURL != "":
		return RefuseField("checkout_url", "field.checkoutAndProvider")
	}
	return nil
}

// checkRehearsal keeps money out of a sale that can be deleted with its orders.
func (t *Terms) checkRehearsal(isRehearsal bool) error {
	if isRehearsal && len(t.Payment) > 0 {
		return RefuseField("payment", "field.notInRehearsal")
	}
	return nil
}

// RefuseProvider refuses a name that is no provider's.
func RefuseProvider(p Provider) error {
	return RefuseField("payment", "field.provider", Quoted("provider", string(p)))
}

// checkPayable refuses an item that could make an order which some provider would not take.
func (i *Item) checkPayable(path string, t *Terms) error {
	mostUnits := min(t.Limit, cmp.Or(i.Limit, t.Limit), MaxQuantity)
	for _, p := range t.Payment {
		rule, _ := p.ruleFor(t.Currency)
		item, provider := Text("item", i.Name()), Text("provider", p.Name())
		switch {
		case i.Price < rule.least:
			return RefuseField(path+"price", "field.priceTooLow", item, provider)
		case i.Price%rule.step != 0:
			return RefuseField(path+"price", "field.priceTooFine", item, provider)
		case i.Price*mostUnits > rule.most:
			return RefuseField(path+"price", "field.priceTooHigh", item, provider, Int("count", mostUnits))
		}
	}
	return nil
}
