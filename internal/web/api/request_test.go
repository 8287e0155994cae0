package api

import (
	"reflect"
	"testing"
	"unicode/utf8"
)

func FuzzTheQuickDecoderTakesOnlyWhatTheStandardOneDoes(f *testing.F) {
	for _, seed := range []string{
		`{"item":"a","quantity":1}`, `{"ITEM":"\u0041\ud800"}`, `{"quantity":null}`, `null`, `{"item":"a","item":"b"}`,
		`{"quantity":01}`, `{"quantity":1.0}`, `{"quantity":1e2}`, `{"quantity":-0}`, `{"quantity":-}`, `{"other":1}`,
		`{"quantity":9223372036854775808}`, `{"quantity":20496382304121724017}`, `{"quantity":1,"quantity":null}`,
		`{"item":"a",}`, `{} {}`, `[]`, "{\"item\":\"\t\"}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		quick, ok := decodeQuickly[ClaimBody](data)
		if !ok || !utf8.Valid(data) {
			return
		}
		var standard ClaimBody
		if checkSyntax(data) != nil || decodeJSON(data, &standard) != nil || !reflect.DeepEqual(quick, standard) {
			t.Errorf("%s is read as %+v, but should be refused or be %+v", data, quick, standard)
		}
	})
}
