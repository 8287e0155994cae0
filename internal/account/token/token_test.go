package token

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"testing"
	"time"
)

const (
	testSecret = "a secret of thirty-two bytes, or more"
	usualHead  = `{"alg":"HS256","typ":"JWT"}`
	usualBody  = `{"sub":"ann","exp":2000}`
	saleOne    = `"00000000000000010000000000000001"`
	saleTwo    = `"00000000000000020000000000000001"`
)

// newTestVerifier has a clock that stands at second 1000.
func newTestVerifier() *Verifier {
	return NewVerifier(testSecret, nil, func() time.Time { return time.Unix(1000, 0) })
}

func segment(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }

// withSignature signs any text, so that tests can write what no library would.
func withSignature(text string) string {
	mac := hmac.New(sha256.New, []byte(testSecret))
	mac.Write([]byte(text))
	return text + "." + segment(string(mac.Sum(nil)))
}

func tokenOf(header, payload string) string {
	return withSignature(segment(header) + "." + segment(payload))
}

// readings are tokens with the buyer and sale that they name, or the key of their refusal.
var readings = []struct {
	name, header, payload string
	buyer                 string
	sale                  int64
	refusal               string
}{
	{name: "sub before Sub", payload: `{"sub":"ann","Sub":"bob","exp":2000}`, buyer: "ann"},
	{name: "sub after SUB", payload: `{"SUB":"bob","sub":"ann","exp":2000}`, buyer: "ann"},
	{name: "sub before a long s", payload: `{"sub":"ann","ſub":"bob","exp":2000.5}`, buyer: "ann"},
	{name: "an escaped sub", payload: `{"\u0073ub":"ann","Sub":"bob","exp":2000}`, buyer: "ann"},
	{name: "a Sub of another type", payload: `{"sub":"ann","Sub":7,"exp":2000}`, buyer: "ann"},
	{name: "a null sub is there", payload: `{"sub":null,"Sub":"bob","exp":2000}`, refusal: "badSubject"},
	{name: "only other spellings", payload: `{"Sub":"ann","EXP":2000}`, buyer: "ann"},
	{name: "the last other spelling", payload: `{"Sub":"bob","SUB":"ann","exp":2000}`, buyer: "ann"},
	{name: "the last duplicate", payload: `{"sub":"bob","sub":"ann","exp":2000}`, buyer: "ann"},
	{name: "a nested sub", payload: `{"sub":"ann","act":{"sub":"bob"},"exp":2000}`, buyer: "ann"},
	{name: "Exp does not lengthen", payload: `{"sub":"ann","exp":500,"Exp":2000}`, refusal: "expired"},
	{name: "Exp does not shorten", payload: `{"sub":"ann","exp":2000,"Exp":500}`, buyer: "ann"},
	{name: "nbf before Nbf", payload: `{"sub":"ann","exp":2000,"nbf":1500,"Nbf":0}`, refusal: "notYetValid"},
	{name: "Nbf alone", payload: `{"sub":"ann","exp":2000,"Nbf":1500}`, refusal: "notYetValid"},
	{
		name:    "dibs_sale before DIBS_SALE",
		payload: `{"sub":"ann","exp":2000,"dibs_sale":` + saleOne + `,"DIBS_SALE":` + saleTwo + `}`,
		buyer:   "ann", sale: 1,
	},
	{
		name:    "Dibs_Sale does not lift the scope",
		payload: `{"sub":"ann","exp":2000,"dibs_sale":` + saleOne + `,"Dibs_Sale":null}`,
		buyer:   "ann", sale: 1,
	},
	{name: "Dibs_Sale alone", payload: `{"sub":"ann","exp":2000,"Dibs_Sale":` + saleTwo + `}`, buyer: "ann", sale: 2},
	{name: "a time as text", payload: `{"sub":"ann","exp":"2000"}`, buyer: "ann"},
	{name: "nulls", payload: `{"sub":"ann","exp":2000,"nbf":null,"aud":null,"iss":null}`, buyer: "ann"},
	{name: "no object", payload: `["sub","ann","exp",2000]`, refusal: "malformed"},
	{name: "crit", header: `{"alg":"HS256","crit":["x"],"x":"y"}`, payload: usualBody, refusal: "critical"},
	{name: "an empty crit", header: `{"alg":"HS256","crit":[]}`, payload: usualBody, refusal: "critical"},
	{name: "crit as text", header: `{"alg":"HS256","crit":"x"}`, payload: usualBody, refusal: "critical"},
	{name: "an escaped crit", header: `{"alg":"HS256","cri\u0074":"x"}`, payload: usualBody, refusal: "critical"},
	{name: "Alg is not alg", header: `{"Alg":"HS256"}`, payload: usualBody, refusal: "wrongSecret"},
	{name: "alg before ALG", header: `{"alg":"none","ALG":"HS256"}`, payload: usualBody, refusal: "wrongSecret"},
	{name: "the last alg", header: `{"alg":"HS256","alg":"none"}`, payload: usualBody, refusal: "wrongSecret"},
}

func TestHowTokensAreRead(t *testing.T) {
	verifier := newTestVerifier()
	for _, tc := range readings {
		t.Run(tc.name, func(t *testing.T) {
			who, err := verifier.Buyer(tokenOf(cmp.Or(tc.header, usualHead), tc.payload))
			if tc.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), tc.refusal) {
					t.Fatalf("got %+v and %v, want a refusal with %q", who, err, tc.refusal)
				}
				return
			}
			if err != nil || who.Buyer != tc.buyer || int64(who.Scope.Sale) != tc.sale {
				t.Fatalf("got %+v and %v, want %s in sale %d", who, err, tc.buyer, tc.sale)
			}
		})
	}
}
