package console

import (
	"bytes"
	"encoding/json"

	"github.com/skip2/go-qrcode"

	"dibs/internal/engine"
)

type partStatus struct {
	Name string
	OK   bool
}

func (v *visit) health() []partStatus {
	parts := []partStatus{{"Database", v.Engine.Ready() == nil}}
	for _, part := range v.Parts {
		parts = append(parts, partStatus{part.Name, part.Failure() == nil})
	}
	failing, err := v.Webhooks.Failing(v.ctx)
	return append(parts, partStatus{"Webhooks", err == nil && failing == 0})
}

func livePage(v *visit) error {
	v.offerTerms(v.At("/steer"), "paused", "opens_at", "notice")
	return show(v, "live", "Live", v.health())
}

// liveFigures gives running totals, of which the page works out the rates. Orders are all nodes', and answers this one's.
func liveFigures(v *visit) error {
	var part bytes.Buffer
	if err := render(v, &part, "figures", "", v.health()); err != nil {
		return err
	}
	meter := v.Engine.Meter(v.Sale.ID)
	figures := struct {
		HTML                string
		At, Orders, Refused int64
		Bounds              []int64
		Buckets             []uint64
	}{HTML: part.String(), At: v.Engine.Now().UnixMilli(), Refused: meter.Refused.Load()}
	for _, lane := range v.Lanes {
		figures.Orders += lane.Serial
	}
	for i := range meter.Buckets {
		if figures.Buckets = append(figures.Buckets, meter.Buckets[i].Load()); i < len(engine.AnswerTimes) {
			figures.Bounds = append(figures.Bounds, engine.AnswerTimes[i].Milliseconds())
		}
	}
	v.w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(v.w).Encode(figures)
	return nil
}

func qrCode(v *visit) error {
	picture, err := qrcode.Encode(v.Link(), qrcode.Medium, 640)
	if err == nil {
		v.w.Header().Set("Content-Type", "image/png")
		_, _ = v.w.Write(picture)
	}
	return err
}

func audit(v *visit) error {
	problems, err := v.Admin.Audit(v.ctx, v.Sale.ID)
	if err != nil {
		return err
	}
	return show(v, "audit", "Audit", problems)
}
