package payment

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"dibs/internal/sale"
	"dibs/internal/settings"
)

// This file has what the providers' packages share.

const (
	// maxCalls bounds the calls of one kind that are open at one provider.
	maxCalls  = 64
	maxAnswer = 1 << 20
	// noticeTolerance is how far a notification's time may be from this machine's.
	noticeTolerance = 5 * time.Minute
)

// NewClient returns one for calls to providers. It follows no redirect, which would pass a key on.
func NewClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxConnsPerHost = 4 * maxCalls
	transport.MaxIdleConnsPerHost = maxCalls
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, CheckRedirect: stay}
}

// Answer is a provider's.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
}

// Send makes a call.
func Send(client *http.Client, req *http.Request) (Answer, error) {
	resp, err := client.Do(req) //nolint:gosec // The address is the operator's setting.
	if err != nil {
		return Answer{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	return Answer{resp.StatusCode, resp.Header, body}, err
}

// Refusal is a provider's answer that it did not do something.
type Refusal struct {
	Status        int
	Code, Message string
}

func (r *Refusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s %s", r.Status, r.Code, r.Message))
}

// RefusalIn returns the refusal in an error, or a zero one.
func RefusalIn(err error) *Refusal {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal
	}
	return new(Refusal)
}

// Reasons to refuse a notification. None repeats anything of it.
var (
	ErrBadSignature  = errors.New("its signature is wrong")
	ErrUnreadable    = errors.New("it cannot be read")
	ErrOtherMerchant = errors.New("it is for another merchant")
	errOldNotice     = errors.New("its time is more than five minutes off")
)

// CheckNoticeTime refuses a notification that may be a recording.
func CheckNoticeTime(sent time.Time) error {
	if time.Since(sent).Abs() > noticeTolerance {
		return errOldNotice
	}
	return nil
}

// Shorten cuts a title to so many bytes, between characters.
func Shorten(title string, most int) string {
	title = strings.Join(strings.Fields(title), " ")
	return strings.ToValidUTF8(title[:min(len(title), most)], "")
}

var plainID = regexp.MustCompile(`^\w{1,64}$`)

// CheckID refuses a setting that is no id of a merchant, an application or a key.
func CheckID(field, id string) error {
	if !plainID.MatchString(id) {
		return sale.RefuseField(field, "field.plainID")
	}
	return nil
}

// FailedRefund reports a refund that the provider has refused for good.
func FailedRefund(refusal *Refusal) sale.RefundReport {
	return sale.RefundReport{Status: sale.RefundFailed, Reason: settings.Reason(refusal)}
}
