package rig

import (
	"errors"
	"os"
	"testing"
	"time"
)

// Need ends a test that cannot go on because of err. A missing program skips
// it, except in CI, where nothing may be skipped unseen.
func Need(t testing.TB, err error) {
	t.Helper()
	if _, missing := errors.AsType[*MissingError](err); missing && os.Getenv("CI") != "true" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}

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
