package api

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"dibs/internal/sale"
)

func TestAnUnreadNotificationIsRefusedForItsOwnReason(t *testing.T) {
	for name, c := range map[string]struct {
		body io.Reader
		want error
	}{
		"too large": {
			strings.NewReader(strings.Repeat("x", maxNotification+1)),
			sale.Refuse(sale.CodeTooLarge, "request.tooLarge", sale.Int("kib", 256)),
		},
		"cut short": {iotest.ErrReader(io.ErrUnexpectedEOF), unparsable("request.cutShort")},
		"too slow":  {iotest.ErrReader(os.ErrDeadlineExceeded), unparsable("request.tooSlow")},
	} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", c.body)
		if got := new(server).takeNotification(httptest.NewRecorder(), request); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: the refusal is %v, want %v", name, got, c.want)
		}
	}
}
