package redis

import (
	"strconv"

	"dibs/internal/sale"
)

// keys names the keys and channels of the ledger whose identity it is.
type keys string

func (k keys) prefix() string { return "dibs:" + string(k) + ":" }

// everybody is the channel of all nodes, and node that of one.
func (k keys) everybody() string     { return k.prefix() + "all" }
func (k keys) node(id string) string { return k.prefix() + "node:" + id }

func (k keys) beat() string             { return k.prefix() + "beat" }
func (k keys) cached(key string) string { return k.prefix() + "cache:" + key }

// sale lists a sale's keys, which share a slot in a cluster. The first is a hash
// of "version" and each item's count. Then come three for each lane:
//
//   - a Stream, with an entry for each batch, which exists only while it has any;
//   - a hash that indexes the Stream: "#item" has the units set aside, "#" the number of claims,
//     each claim's print the call that carries it, and "@call" the other calls that wait for it;
//   - the lease of the worker that drains the Stream.
func (k keys) sale(key sale.Key, lanes int) []string {
	tag := k.prefix() + "{" + strconv.FormatInt(int64(key), 36) + "}:"
	all := []string{tag + "stock"}
	for lane := range lanes {
		name := tag + strconv.Itoa(lane)
		all = append(all, name+":stream", name+":index", name+":lease")
	}
	return all
}
