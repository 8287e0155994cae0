//go:build unix

package conns

import (
	"math"
	"syscall"
)

// OpenFiles is the process's limit on open files. Go has already raised it as far as a process may.
func OpenFiles() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32)) //nolint:gosec // bounded
}
