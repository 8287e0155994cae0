package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// headroom is how much garbage may gather between collections, or a quarter of what is in use if that is more.
const headroom = 48 << 20

// paceCollector sets the collector's pace anew after each collection, unless GOGC
// is set. By default it would run many times a second on a node's small heap,
// and double the memory of one with 10,000 connections.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	inUse := max(samples[0].Value.Uint64()+samples[1].Value.Uint64(), 4<<20)
	debug.SetGCPercent(int(max(25, 100*headroom/inUse))) //nolint:gosec // at most 1,200
	// Nothing refers to this object, so its cleanup runs after the next collection.
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}
