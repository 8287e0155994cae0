package wire

import (
	"encoding/gob"
	"reflect"
	"strings"
	"testing"

	"dibs/internal/engine/relay"
	"dibs/internal/sale"
)

func TestARefusalCarriesItsKeyAndItsEnglish(t *testing.T) {
	want := sale.Refuse(sale.CodeNotEnough, "claim.notEnough", sale.Int("left", 2))
	data := EncodeVerdicts([]Verdict{{Result: relay.Result{Refusal: want}}})
	got, err := DecodeVerdicts(data)
	if err != nil || !reflect.DeepEqual(got[0].Result.Refusal, want) {
		t.Errorf("got %+v, %v", got, err)
	}

	type releasedVerdict struct {
		Result struct{ Refusal struct{ Detail string } }
	}
	var heard []releasedVerdict
	err = gob.NewDecoder(strings.NewReader(data)).Decode(&heard)
	if err != nil || heard[0].Result.Refusal.Detail != "Only 2 left. Ask for fewer." {
		t.Errorf("the release reads %+v, %v", heard, err)
	}
}

func TestARefusalWithAnUnknownKeyKeepsItsEnglish(t *testing.T) {
	sent := &refusal{Key: "claim.fromALaterRelease", Detail: "Try later."}
	if got := sent.domain().Error(); got != sent.Detail {
		t.Errorf("got %q", got)
	}
}
