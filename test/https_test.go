package test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"dibs/test/rig"
)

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
