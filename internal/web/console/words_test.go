package console

import (
	"testing"

	"dibs/internal/i18n"
	"dibs/internal/sale"
)

func TestEveryActionInTheHistoryHasWords(t *testing.T) {
	for _, route := range Routes() {
		if route.does != "" && nameKeys[route.does] == "" {
			t.Errorf("nameKeys lacks %q", route.does)
		}
	}
}

func TestAProblemDoesNotNameTheAPIsFields(t *testing.T) {
	early := sale.RefuseField("closes_at", "field.afterOpening")
	long := sale.RefuseField("items[0].title", "field.tooLong", sale.Int("most", 200))
	for _, c := range []struct {
		problem  *sale.Error
		language i18n.Language
		want     string
	}{
		{early, i18n.English, "This must be after the opening."},
		{early, i18n.Chinese, "必须晚于开始时间。"},
		{long, i18n.English, "This may have at most 200 characters."},
		{long, i18n.Chinese, "最多 200 个字符。"},
		{sale.ErrNoSale, i18n.Chinese, "没有这场活动。"},
	} {
		req := &request{Lang: c.language, Problem: c.problem}
		if got := req.ProblemText(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
