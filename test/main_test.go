// Package test checks whole nodes from outside: over HTTP, and as processes.
//
// A file is named after the subject of its tests. Those named harness_* have what the tests share, and no tests.
// It is one package so that a whole run can tell whether every route of the OpenAPI document was answered.
package test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"dibs/internal/beacon"
	"dibs/test/rig"
)

// sharedDir holds the program that all tests use.
var sharedDir string

var ledgers rig.Ledgers

var buildDibs = sync.OnceValues(func() (string, error) {
	return rig.Build(context.Background(), "dibs/cmd/dibs", sharedDir)
})

func TestMain(m *testing.M) {
	// The same cases each time. Pass -rapid.seed=0 for new ones.
	_ = flag.Set("rapid.seed", "20261225")
	_ = flag.Set("rapid.checks", "40")
	_ = flag.Set("rapid.nofailfile", "true")
	_ = flag.Set("test.parallel", "4") // A test spends much of its time waiting.
	// A node that is given no relay, in this process or in one that it starts, must not turn to the public ones.
	beacon.PublicRelays = []string{rig.NoRelay}
	_ = os.Setenv("DIBS_BEACON_URL", rig.NoRelay)
	var err error
	if sharedDir, err = os.MkdirTemp("", "dibs-test-"); err != nil {
		panic(err)
	}
	code := m.Run()
	allTestsRan := flag.Lookup("test.run").Value.String() == "" && !testing.Short() && !rig.SkippedAny()
	if routes := spec.neverAnswered(); code == 0 && len(routes) > 0 && allTestsRan {
		fmt.Printf("no test holds a good answer to these against the OpenAPI document: %q\n", routes)
		code = 1
	}
	ledgers.Remove()
	_ = os.RemoveAll(sharedDir)
	if err := goleak.Find(goleak.IgnoreAnyFunction("github.com/Shopify/toxiproxy/v2/toxics.(*ToxicStub).Run")); code == 0 && err != nil {
		fmt.Println(err)
		code = 1
	}
	os.Exit(code)
}
