package test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

func TestABackupFromMidRushRestoresAndAuditsClean(t *testing.T) {
	c := start(t, setup{processes: true})
	c.open(5000)
	early := c.win("early")
	file, data := filepath.Join(t.TempDir(), "backup.zip"), c.storage.Data
	c.expectAll(tally{"won": 4000}, c.crowd(4000, 500, func() {
		if got := dibs(t, "backup", file, "--data", data, "DIBS_ADMIN_KEY="+rig.AdminKey); got.status != 0 || !strings.Contains(got.stdout, "lacks DIBS_BUYER_SECRET") {
			t.Errorf("got %+v", got)
		}
	}))
	c.win("late")
	last := c.feed()[4001].ID
	stops(t, "exists", "backup", file, "--data", data)
	stops(t, "not empty", "restore", file, "--data", data)
	c.balanced(998)
	c.stop()

	whole, err := os.ReadFile(file)
	rig.Need(t, err)
	c.storage.Data = filepath.Join(t.TempDir(), "restored")
	for _, damaged := range []string{string(whole[:len(whole)/2]), string(whole[:len(whole)/2]) + "????" + string(whole[len(whole)/2+4:])} {
		rig.Need(t, os.WriteFile(file+".bad", []byte(damaged), 0o600))
		stops(t, "nothing was restored", "restore", file+".bad", "--data", c.storage.Data)
		if _, err := os.Stat(c.storage.Data); err == nil {
			t.Error("a failed restore left its folder")
		}
	}
	dibs(t, "restore", file, "--data", c.storage.Data)
	if key, _ := os.ReadFile(filepath.Join(c.storage.Data, "admin-key")); string(key) != rig.AdminKey+"\n" || dibs(t, "audit", "--data", c.storage.Data).stdout != "drop: ok\n" {
		t.Error("the secret was not restored, or the audit fails")
	}
	c.start()
	if owners := c.owners(); owners["early"] != early.ID || len(owners) < 501 || owners["late"] != "" {
		t.Errorf("there are %d orders", len(owners))
	}
	next := c.win("next")
	if events := c.follow(&last); len(events) == 0 || events[len(events)-1].Order.ID != next.ID {
		t.Errorf("a reader who had seen more than the backup gets %d events", len(events))
	}
}

func TestMetricsAgreeWithTheLedger(t *testing.T) {
	c := start(t, setup{})
	c.open(100)
	c.expectAll(tally{"won": 100, "409 sold_out": 50}, c.crowd(150, 0, nil))
	c.do(claimWith("forged"))
	c.act(c.orders()[0].ID, "cancel", "")
	metrics := c.expect("200", c.do(client.Request{Method: http.MethodGet, Path: "/metrics", Bearer: rig.AdminKey})).Body
	for _, line := range []string{
		`dibs_orders_total 100`, `dibs_claims_total{outcome="won"} 100`, `dibs_claims_total{outcome="sold_out"} 50`, `dibs_claims_total{outcome="unauthorized"} 1`,
		`dibs_claim_seconds_count 151`, `dibs_ready 1`, fmt.Sprint(`dibs_units{sale="drop",state="confirmed"} `, c.item().Confirmed),
	} {
		if !strings.Contains(string(metrics), line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
	alerts, err := os.ReadFile("../deploy/alerts.yml")
	rig.Need(t, err)
	for _, name := range regexp.MustCompile(`dibs_\w+`).FindAllString(string(alerts), -1) {
		if !strings.Contains(string(metrics), name) && name != "dibs_part_up" { // which needs such a part
			t.Errorf("an alert uses %s, which is no metric", name)
		}
	}
	promtool, err := rig.Find("promtool", "prometheus")
	rig.Need(t, err)
	check := exec.Command(promtool, "check", "metrics")
	check.Stdin = strings.NewReader(regexp.MustCompile(`(?m)^(# \w+ )?dibs_go_.*\n`).ReplaceAllString(string(metrics), ""))
	for _, cmd := range []*exec.Cmd{check, exec.Command(promtool, "check", "rules", "../deploy/alerts.yml")} {
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", cmd.Args, out)
		}
	}
}

// secure is a client that trusts a certificate, and finds every name at one address.
func secure(t *testing.T, certificate []byte, address string) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}}
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: rig.Patience}
}

func fetch(t *testing.T, c *http.Client, url string) []byte {
	t.Helper()
	resp, err := c.Get(url)
	rig.Need(t, err)
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s gives %s, %v", url, resp.Status, err)
	}
	return body
}

func TestHTTPSServesWithAGivenCertificateAndWithOneFromACME(t *testing.T) {
	t.Parallel()
	certFile, keyFile := selfSigned(t)
	certificate, err := os.ReadFile(certFile)
	rig.Need(t, err)
	var free [5]string
	for i := range free {
		free[i], err = rig.FreeAddress()
		rig.Need(t, err)
	}
	node, directory, management, dns, dnsManagement := free[0], free[1], free[2], free[3], free[4]
	serve := func(flags ...string) *rig.Process {
		cmd := exec.Command(program(t), append([]string{"serve", "--listen", node, "--data", t.TempDir()}, flags...)...)
		cmd.Env = rig.Environ("SSL_CERT_FILE=" + certFile)
		process, _ := background(t, cmd, "serving")
		return process
	}
	stops(t, "either --tls-cert and --tls-key", "serve", "--tls-cert", certFile)
	given := serve("--tls-cert", certFile, "--tls-key", keyFile)
	fetch(t, secure(t, certificate, node), "https://localhost/readyz")
	given.Stop()

	pebble, err := rig.Find("pebble", "pebble")
	rig.Need(t, err)
	background(t, exec.Command(pebble+"-challtestsrv", "-dns01", dns, "-management", dnsManagement, "-http01", "", "-https01", "", "-tlsalpn01", "", "-defaultIPv6", ""), "Starting")
	_, port, _ := net.SplitHostPort(node)
	config := filepath.Join(t.TempDir(), "pebble.json")
	rig.Need(t, os.WriteFile(config, fmt.Appendf(nil, `{"pebble": {"listenAddress": %q, "managementListenAddress": %q, "certificate": %q, "privateKey": %q, "httpPort": %s, "tlsPort": %[5]s}}`,
		directory, management, certFile, keyFile, port), 0o600))
	authority := exec.Command(pebble, "-config", config, "-dnsserver", dns)
	authority.Env = rig.Environ("PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0")
	background(t, authority, "ACME directory available")
	serve("--domain", "dibs.test", "--acme-url", "https://"+directory+"/dir")
	fetch(t, secure(t, fetch(t, secure(t, certificate, management), "https://localhost/roots/0"), node), "https://dibs.test/readyz")
}

func TestTheProgramSaysHowToStartAndCompletes(t *testing.T) {
	if got := dibs(t); got.status != 0 || !strings.Contains(got.stdout, "dibs demo") {
		t.Errorf("got %+v", got)
	}
	bash, err := rig.Find("bash", "bash")
	rig.Need(t, err)
	script := dibs(t, "completion", "bash").stdout + `
		COMP_WORDS=(dibs se) COMP_CWORD=1; _dibs; echo $COMPREPLY
		COMP_WORDS=(dibs serve --lis) COMP_CWORD=2; _dibs; echo $COMPREPLY`
	if out, err := exec.Command(bash, "-c", script).CombinedOutput(); string(out) != "serve\n--listen\n" {
		t.Errorf("got %s, %v", out, err)
	}
}
