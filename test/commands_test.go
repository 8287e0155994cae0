package test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

// ran is how a command ended.
type ran struct {
	stdout, stderr string
	status         int
}

// dibs runs the program to its end in an empty folder. Arguments such as DIBS_DATA=… are variables.
func dibs(t *testing.T, args ...string) ran {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*rig.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program(t))
	cmd.Dir, cmd.Env = t.TempDir(), rig.Environ()
	for _, arg := range args {
		if strings.HasPrefix(arg, "DIBS_") {
			cmd.Env = append(cmd.Env, arg)
		} else {
			cmd.Args = append(cmd.Args, arg)
		}
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("dibs %v: %v\n%s", args, err, &stderr)
	}
	return ran{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// stops checks that a command fails with one line, which says what to do.
func stops(t *testing.T, advice string, args ...string) ran {
	t.Helper()
	got := dibs(t, args...)
	if got.status == 0 || strings.Count(strings.TrimSpace(got.stderr), "\n") > 0 || !strings.Contains(got.stderr, advice) {
		t.Errorf("dibs %v: want a failure in one line with %q, got %+v", args, advice, got)
	}
	return got
}

// tamper changes the ledger behind the nodes' backs.
func (c *cluster) tamper(statement string) {
	c.t.Helper()
	_, err := c.sql().Exec(statement)
	rig.Need(c.t, err)
}

// background starts a command, and waits for its output to match.
func background(t *testing.T, cmd *exec.Cmd, pattern string) (*rig.Process, []string) {
	t.Helper()
	log := filepath.Join(t.TempDir(), "log")
	var match []string
	process, err := rig.Start(t.Context(), cmd, log, func(context.Context) error {
		out, _ := os.ReadFile(log)
		if match = regexp.MustCompile(pattern).FindStringSubmatch(string(out)); match == nil {
			return errors.New("no output matches " + pattern)
		}
		return nil
	})
	rig.Need(t, err)
	t.Cleanup(process.Kill)
	return process, match
}

func TestTheFirstRunKeepsPrivateSecrets(t *testing.T) {
	data := filepath.Join(t.TempDir(), "new folder", "数据")
	serve := func() (*rig.Process, string) {
		cmd := exec.Command(program(t), "serve")
		cmd.Env = rig.Environ("DIBS_DATA="+data, "DIBS_LISTEN=127.0.0.1:0", "DIBS_LOG_FORMAT=json")
		process, match := background(t, cmd, `"msg":"serving","url":"(.*?)"`)
		return process, match[1]
	}
	first, _ := serve()
	key, err := os.ReadFile(filepath.Join(data, "admin-key"))
	rig.Need(t, err)
	token := dibs(t, "token", "ann", "--data", data).stdout
	files, err := os.ReadDir(data)
	rig.Need(t, err)
	for _, file := range files {
		if info, err := file.Info(); runtime.GOOS != "windows" && (err != nil || info.Mode().Perm() != 0o600) {
			t.Errorf("%s has mode %v", file.Name(), info.Mode())
		}
	}
	if status := first.Stop(); status != 0 || bytes.Contains([]byte(first.Log()), key[:32]) {
		t.Errorf("exit status %d, log:\n%s", status, first.Log())
	}

	_, url := serve()
	c := &cluster{t: t}
	c.nodes = []*node{c.connect(url, func() {})}
	defer c.stop()
	c.expect("404 not_found", c.do(client.Request{Method: http.MethodGet, Path: "/v1/admin/sales/drop", Bearer: strings.TrimSpace(string(key))}))
	c.expect("404 not_found", c.do(claimWith(strings.TrimSpace(token))))
	c.expect("401 unauthorized", c.claim("ann"))
}

func TestServeStopsWithOneSentence(t *testing.T) {
	c := start(t, setup{processes: true})
	c.open(1)
	free := "DIBS_LISTEN=127.0.0.1:0"
	stops(t, "another dibs serve is using", "serve", free, "--data", c.storage.Data)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Need(t, err)
	defer func() { _ = taken.Close() }()
	stops(t, "choose another HOST:PORT with --listen", "serve", "--listen", taken.Addr().String())
	stops(t, "32 characters", "serve", free, "DIBS_ADMIN_KEY=short")
	stops(t, "needs both --redis and --db", "serve", free, "--role", "edge", "--redis", "redis://127.0.0.1:1")
	stops(t, "--signals must look like", "serve", free, "--signals", "zk://127.0.0.1:port/dibs")
	stops(t, "--rate-limit must be", "serve", free, "--rate-limit=-1")
	for _, address := range []string{"127.0.0.1:1", "http://127.0.0.1:1", "redis://:hush/x@127.0.0.1:1", "redis://:hush@127.0.0.1:1?pool=5"} {
		if got := stops(t, "--redis", "serve", free, "DIBS_REDIS="+address); strings.Contains(got.stderr, "hush") {
			t.Errorf("the password shows: %s", got.stderr)
		}
	}
	stops(t, "point --data at", "token", "ann")
	stops(t, "point --data at", "audit")
	c.expect("201 won", c.claim("ann"))

	c.stop()
	c.tamper(`INSERT INTO dibs_migrations (version_id, is_applied) VALUES (9999, 1)`)
	stops(t, "newer version of Dibs", "serve", free, "--data", c.storage.Data)
	stops(t, "newer version of Dibs", "audit", "--data", c.storage.Data)
}

func TestSigtermAnswersWhatIsQueued(t *testing.T) {
	c := start(t, setup{processes: true})
	c.open(5000)
	status := make(chan int, 1)
	announced := winners(c.crowd(5000, 300, func() { go func() { status <- c.nodes[0].process.Stop() }() }))
	if got := <-status; got != 0 || len(announced) == 5000 {
		t.Fatalf("exit status %d after %d orders:\n%s", got, len(announced), c.nodes[0].process.Log())
	}
	c.restart()
	if stored := c.owners(); !maps.Equal(announced, stored) {
		t.Errorf("%d orders were announced, but %d stored", len(announced), len(stored))
	}
}

func TestTheAuditCatchesDamage(t *testing.T) {
	for damage, says := range map[string]string{
		``: "drop: ok",
		`DELETE FROM dibs_orders WHERE buyer = 'buyer-1'`:                     "granted 3 orders, but 2 are stored",
		`UPDATE dibs_stock SET available = available + 1`:                     "has 10 units, but its counts add up to 11",
		`UPDATE dibs_orders SET status = 'cancelled' WHERE buyer = 'buyer-1'`: "the orders make them 7 available, 0 held, 2 confirmed",
		`UPDATE dibs_orders SET buyer = 'buyer-0' WHERE buyer = 'buyer-1'`:    `buyer "buyer-0" has 2 units, above the limit of 1`,
		`UPDATE dibs_orders SET item = 'hat' WHERE buyer = 'buyer-1'`:         "no item of the sale",
	} {
		c := start(t, setup{})
		c.open(10)
		c.expectAll(tally{"won": 3}, c.rush(0, 3))
		c.tamper(damage)
		audit, err := c.next().Audit(t.Context(), drop)
		got := dibs(t, "audit", "--data", c.storage.Data)
		if sound := damage == ""; err != nil || audit.OK != sound || (got.status == 0) != sound || !strings.Contains(got.stdout, says) {
			t.Errorf("after %q, want %q; the route gives %+v, %v and the command %+v", damage, says, audit, err, got)
		}
	}
}

func TestTheDemosCommandsWork(t *testing.T) {
	_, err := rig.Find("curl", "curl")
	rig.Need(t, err)
	temp := t.TempDir()
	cmd := exec.Command(program(t), "demo", "--listen", "127.0.0.1:0")
	cmd.Dir, cmd.Env = temp, rig.Environ("TMPDIR="+temp)
	demo, match := background(t, cmd, `(?s)20,000 buyers rushed 1,000 units.*it holds.*another terminal\.(.*)Press Ctrl-C`)
	out, err := exec.CommandContext(t.Context(), "sh", "-ec", match[1]).Output()
	if err != nil || !regexp.MustCompile(`(?s)"phase":"open".*"state":"won".*"orders":\[\{.*"total":15.*"ok":true`).Match(out) {
		t.Errorf("the pasted commands give %v:\n%s", err, out)
	}
	for _, link := range regexp.MustCompile(`http://\S+/s/\S+`).FindAllString(demo.Log(), -1) {
		if err := exec.CommandContext(t.Context(), "curl", "--fail", link).Run(); err != nil {
			t.Errorf("%s: %v", link, err)
		}
	}
	status := demo.Stop()
	if left, _ := os.ReadDir(temp); status != 0 || len(left) > 0 {
		t.Errorf("the demo exits with %d and leaves %v", status, left)
	}
}
