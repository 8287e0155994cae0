package rig

import (
	"errors"
	"os"
	"sync/atomic"
	"testing"
	"time"
)

// Need ends a test that cannot go on because of err. A missing program skips
// it, except in CI, where nothing may be skipped unseen.
func Need(t testing.TB, err error) {
	t.Helper()
	if _, missing := errors.AsType[*MissingError](err); missing && os.Getenv("CI") != "true" {
		skipped.Store(true)
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}

var skipped atomic.Bool

// SkippedAny reports whether a test was skipped for want of a program, which never happens with CI=true.
func SkippedAny() bool { return skipped.Load() }

// Patience is how long a test waits for what should take moments.
const Patience = 30 * time.Second

// Await polls until a condition holds.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
