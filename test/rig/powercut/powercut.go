// Package powercut puts a layer under every SQLite connection of this process, which knows what has been synced.
// At a cut, it gives the files that a disk could hold after losing its power.
package powercut

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// sectorSize is how much a disk writes whole or not at all.
const sectorSize = 512

// Plan says when the power goes.
type Plan struct {
	// Suffix picks the file whose operations count: "" for the main file, or "-wal".
	Suffix string
	// After is how many writes, truncations and syncs of it still succeed.
	After int
}

// Disk follows one database's main file and log.
type Disk struct {
	path string

	mu    sync.Mutex
	files map[string]*file // by suffix
	plan  *Plan
	off   bool
}

// file is what has been synced, and the changes since.
type file struct {
	synced   []byte
	unsynced []change
}

// change writes data at an offset. With no data, it truncates the file there.
type change struct {
	offset int
	data   []byte
}

func (c change) applyTo(content []byte) []byte {
	if missing := c.offset + len(c.data) - len(content); missing > 0 {
		content = append(content, make([]byte, missing)...)
	}
	if c.data == nil {
		return content[:c.offset]
	}
	copy(content[c.offset:], c.data)
	return content
}

// Schedule starts the countdown to a cut.
func (d *Disk) Schedule(plan Plan) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.plan = &plan
}

// Off reports whether the cut has come. From then on every write and sync fails.
func (d *Disk) Off() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.off
}

// Survivors writes the files into a folder, with all that was synced.
// Each sector that was written since has the given chance of being there too.
func (d *Disk) Survivors(folder string, chance float64, random *rand.Rand) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	err := os.MkdirAll(folder, 0o700)
	for _, suffix := range []string{"", "-wal"} {
		content := slices.Clone(d.files[suffix].synced)
		for _, c := range d.files[suffix].unsynced {
			for _, part := range c.sectors() {
				if random.Float64() < chance {
					content = part.applyTo(content)
				}
			}
		}
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, filepath.Base(d.path)+suffix), content, 0o600))
	}
	return err
}

func (c change) sectors() []change {
	if c.data == nil {
		return []change{c}
	}
	var parts []change
	for len(c.data) > 0 {
		size := min(len(c.data), sectorSize-c.offset%sectorSize)
		parts = append(parts, change{offset: c.offset, data: c.data[:size]})
		c = change{offset: c.offset + size, data: c.data[size:]}
	}
	return parts
}

// follow says whether a file is one of the disk's. What it holds when it is first opened counts as synced.
func (d *Disk) follow(path string) (suffix string, followed bool) {
	suffix, found := strings.CutPrefix(path, d.path)
	if !found || suffix != "" && suffix != "-wal" {
		return "", false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.files[suffix] == nil {
		content, _ := os.ReadFile(path) // A missing file is an empty one.
		d.files[suffix] = &file{synced: content}
	}
	return suffix, true
}

// record and sync return false once the power is off.
func (d *Disk) record(suffix string, c change) bool {
	return d.operate(suffix, func(f *file) { f.unsynced = append(f.unsynced, c) })
}

func (d *Disk) sync(suffix string) bool {
	return d.operate(suffix, func(f *file) {
		for _, c := range f.unsynced {
			f.synced = c.applyTo(f.synced)
		}
		f.unsynced = nil
	})
}

func (d *Disk) operate(suffix string, operation func(*file)) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.plan != nil && d.plan.Suffix == suffix {
		d.off = d.off || d.plan.After == 0
		d.plan.After--
	}
	if !d.off {
		operation(d.files[suffix])
	}
	return !d.off
}
