package wire

import (
	"encoding/gob"
	"reflect"
	"strings"
	"testing"

	"dibs/internal/engine/relay"
	"dibs/internal/sale"
)

var sealer = NewSealer([32]byte{1})

func TestUnitsCanBeReadOnlyWithTheKey(t *testing.T) {
	data := sealer.EncodeVerdicts(sampleVerdicts())
	if strings.Contains(data, "A-101") || strings.Contains(data, "Floor") {
		t.Errorf("a unit is in clear in %q", data)
	}
	if got, err := NewSealer([32]byte{2}).DecodeVerdicts(data); err == nil {
		t.Errorf("another key reads %+v", got)
	}
	if got, err := sealer.DecodeVerdicts(toGob([]verdict{{Sealed: []byte("short")}})); err == nil {
		t.Errorf("a damaged seal gives %+v", got)
	}
}

func TestARefusalCarriesItsKeyAndItsEnglish(t *testing.T) {
	want := sale.Refuse(sale.CodeNotEnough, "claim.notEnough", sale.Int("left", 2))
	data := sealer.EncodeVerdicts([]Verdict{{Result: relay.Result{Refusal: want}}})
	got, err := sealer.DecodeVerdicts(data)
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
