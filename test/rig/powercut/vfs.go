package powercut

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"modernc.org/libc"
	sqlite "modernc.org/sqlite/lib"
)

// The layer is a copy of SQLite's own VFS (https://sqlite.org/vfs.html), with three methods of a file replaced.
// Locks, shared memory and reads stay SQLite's. It keeps a function as the bits of a Go func value.
type (
	openFunc     = func(tls *libc.TLS, vfs, name, file uintptr, flags int32, outFlags uintptr) int32
	writeFunc    = func(tls *libc.TLS, file, data uintptr, size int32, offset int64) int32
	truncateFunc = func(tls *libc.TLS, file uintptr, size int64) int32
	syncFunc     = func(tls *libc.TLS, file uintptr, flags int32) int32
)

var (
	current atomic.Pointer[Disk]
	// opened has an openFile for the address of each file that a disk follows.
	opened sync.Map

	ownVFS, layerVFS uintptr
	// layerMethods has the layer's copy of each of SQLite's tables of file methods.
	layerMethods sync.Map
)

type openFile struct {
	disk   *Disk
	suffix string
	own    *sqlite.Tsqlite3_io_methods
}

// Follow puts a disk under the database at path, for connections that are opened before stop. One is followed at a time.
func Follow(path string) (disk *Disk, stop func()) {
	copyVFS()
	disk = &Disk{path: path, files: map[string]*file{}}
	current.Store(disk)
	makeDefault(layerVFS)
	return disk, func() {
		makeDefault(ownVFS)
		current.Store(nil)
		opened.Clear()
	}
}

var copyVFS = sync.OnceFunc(func() {
	tls := libc.NewTLS()
	defer tls.Close()
	ownVFS = sqlite.Xsqlite3_vfs_find(tls, 0)
	layerVFS = cloneInC[sqlite.Tsqlite3_vfs](tls, ownVFS)
	layer := cast[*sqlite.Tsqlite3_vfs](layerVFS)
	layer.FzName, _ = libc.CString("powercut") // It fails only with no memory.
	layer.FxOpen = cast[uintptr](openFunc(open))
})

func makeDefault(vfs uintptr) {
	tls := libc.NewTLS()
	defer tls.Close()
	sqlite.Xsqlite3_vfs_register(tls, vfs, 1)
}

// cast takes the bits of one word for another type.
func cast[To, From any](from From) To {
	return *(*To)(unsafe.Pointer(&from)) //nolint:gosec // SQLite's pointers are integers.
}

func cloneInC[T any](tls *libc.TLS, original uintptr) uintptr {
	var value T
	clone := sqlite.Xsqlite3_malloc(tls, int32(unsafe.Sizeof(value))) //nolint:gosec // a small struct
	*cast[*T](clone) = *cast[*T](original)
	return clone
}

func open(tls *libc.TLS, _, name, file uintptr, flags int32, outFlags uintptr) int32 {
	disk := current.Load()
	var suffix string
	followed := false
	if disk != nil && name != 0 {
		suffix, followed = disk.follow(libc.GoString(name))
	}
	code := cast[openFunc](cast[*sqlite.Tsqlite3_vfs](ownVFS).FxOpen)(tls, ownVFS, name, file, flags, outFlags)
	if code == sqlite.SQLITE_OK && followed {
		methods := &cast[*sqlite.Tsqlite3_file](file).FpMethods
		opened.Store(file, openFile{disk: disk, suffix: suffix, own: cast[*sqlite.Tsqlite3_io_methods](*methods)})
		*methods = layerOver(tls, *methods)
	}
	return code
}

func layerOver(tls *libc.TLS, own uintptr) uintptr {
	if known, found := layerMethods.Load(own); found {
		return known.(uintptr)
	}
	clone := cloneInC[sqlite.Tsqlite3_io_methods](tls, own)
	methods := cast[*sqlite.Tsqlite3_io_methods](clone)
	methods.FxWrite = cast[uintptr](writeFunc(write))
	methods.FxTruncate = cast[uintptr](truncateFunc(truncate))
	methods.FxSync = cast[uintptr](syncFunc(syncFile))
	layerMethods.Store(own, clone)
	return clone
}

func lookUp(file uintptr) openFile {
	f, _ := opened.Load(file)
	return f.(openFile)
}

func write(tls *libc.TLS, file, data uintptr, size int32, offset int64) int32 {
	f := lookUp(file)
	if !f.disk.record(f.suffix, change{offset: int(offset), data: slices.Clone(libc.GoBytes(data, int(size)))}) {
		return sqlite.SQLITE_IOERR_WRITE
	}
	return cast[writeFunc](f.own.FxWrite)(tls, file, data, size, offset)
}

func truncate(tls *libc.TLS, file uintptr, size int64) int32 {
	f := lookUp(file)
	if !f.disk.record(f.suffix, change{offset: int(size)}) {
		return sqlite.SQLITE_IOERR_TRUNCATE
	}
	return cast[truncateFunc](f.own.FxTruncate)(tls, file, size)
}

// syncFile leaves the real file alone, since only the disk's copy outlives the cut.
func syncFile(_ *libc.TLS, file uintptr, _ int32) int32 {
	if f := lookUp(file); !f.disk.sync(f.suffix) {
		return sqlite.SQLITE_IOERR_FSYNC
	}
	return sqlite.SQLITE_OK
}
