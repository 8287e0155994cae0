//go:build !unix

package conns

// OpenFiles is the most handles that Windows gives a process.
func OpenFiles() int { return 1 << 24 }
