package wire

import (
	"encoding/json"

	"dibs/internal/engine/relay"
	"dibs/internal/sale"
)

type counts struct {
	SaleID  string
	Sale    int64
	Version int64
	Lanes   int
	Drawn   bool
	Items   []itemCount
}

type itemCount struct {
	ID                       string
	Available, Held, Serving int64
}

// EncodeCounts writes a signal, for Redis, ZooKeeper or a flag in the shared cache.
func EncodeCounts(c sale.Counts) []byte {
	items := convert(c.Items, func(i sale.ItemCount) itemCount {
		return itemCount{ID: i.ID, Available: i.Available, Held: i.Held, Serving: i.Serving}
	})
	return toJSON(counts{SaleID: c.SaleID, Sale: int64(c.Sale), Version: c.Version, Lanes: c.Lanes, Drawn: c.Drawn, Items: items})
}

// DecodeCounts is the reverse of EncodeCounts.
func DecodeCounts(data []byte) (sale.Counts, error) {
	var c counts
	if err := json.Unmarshal(data, &c); err != nil {
		return sale.Counts{}, err
	}
	items := convert(c.Items, func(i itemCount) sale.ItemCount {
		return sale.ItemCount{ID: i.ID, Available: i.Available, Held: i.Held, Serving: i.Serving}
	})
	return sale.Counts{SaleID: c.SaleID, Sale: sale.Key(c.Sale), Version: c.Version, Lanes: c.Lanes, Drawn: c.Drawn, Items: items}, nil
}

type route struct {
	SaleID string
	Sale   int64
	// Lane is rewritten in place by the gate's script, to wake the workers of other lanes.
	Lane  int
	Lanes int
}

// EncodeRoute writes the message that wakes a lane's workers.
func EncodeRoute(r relay.Route) []byte {
	return toJSON(route{SaleID: r.SaleID, Sale: int64(r.Sale), Lane: r.Lane, Lanes: r.Lanes})
}

// DecodeRoute is the reverse of EncodeRoute.
func DecodeRoute(data []byte) (relay.Route, error) {
	var r route
	if err := json.Unmarshal(data, &r); err != nil {
		return relay.Route{}, err
	}
	return relay.Route{SaleID: r.SaleID, Sale: sale.Key(r.Sale), Lane: r.Lane, Lanes: r.Lanes}, nil
}
