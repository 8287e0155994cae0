package wire

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"dibs/internal/sale"
)

func released(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// checkFormat decodes the release's bytes and today's, and wants the sample from both.
func checkFormat[T any, Data string | []byte](t *testing.T, file string, sample T, encode func(T) Data, decode func(Data) (T, error)) {
	t.Helper()
	for writer, data := range map[string]Data{"the release": Data(released(t, file)), "today's code": encode(sample)} {
		got, err := decode(data)
		if err != nil || !reflect.DeepEqual(got, sample) {
			t.Errorf("%s from %s decodes as\n%+v, %v; want\n%+v", file, writer, got, err, sample)
		}
	}
}

func TestTheReleasesBytesStillDecode(t *testing.T) {
	checkFormat(t, "claims.gob", sampleClaims(), EncodeClaims, DecodeClaims)
	checkFormat(t, "verdicts.gob", sampleVerdicts(), sealer.EncodeVerdicts, sealer.DecodeVerdicts)
	checkFormat(t, "counts.json", sampleCounts(), EncodeCounts, DecodeCounts)
	checkFormat(t, "route.json", sampleRoute(), EncodeRoute, DecodeRoute)
	checkFormat(t, "state.json", sampleState(), EncodeState, DecodeState)
}

func TestAFingerprintIsTheReleases(t *testing.T) {
	if got, want := Fingerprint(sampleClaims()[0]), string(released(t, "fingerprint.bin")); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A node sells by a cached sale, so a term that the cache dropped would be a rule that the node ignored.
func TestTheCacheCarriesEveryFieldOfASale(t *testing.T) {
	var want sale.State
	fill(reflect.ValueOf(&want).Elem(), new(0))
	got, err := DecodeState(EncodeState(want))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v with %+v, %v;\nwant %+v with %+v", got.Sale, got.Lanes, err, want.Sale, want.Lanes)
	}
}

// fill gives every field below a value its own content, which is never zero.
func fill(value reflect.Value, filled *int) {
	*filled++
	switch {
	case value.Type() == reflect.TypeFor[time.Time]():
		value.Set(reflect.ValueOf(minute(*filled)))
	case value.Kind() == reflect.Struct:
		for i := range value.NumField() {
			fill(value.Field(i), filled)
		}
	case value.Kind() == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), filled)
	case value.Kind() == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), filled)
	case value.Kind() == reflect.Bool:
		value.SetBool(true)
	default:
		value.Set(reflect.ValueOf(*filled).Convert(value.Type()))
	}
}
