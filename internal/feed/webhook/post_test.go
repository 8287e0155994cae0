package webhook

import (
	"net"
	"testing"
)

// Only the checks are called: no connection is made.
func TestLinkLocalAddressesAreRefused(t *testing.T) {
	for host, refused := range map[string]bool{
		"169.254.0.7": true, "::ffff:169.254.0.7": true, "fe80::1": true, "224.0.0.1": true, "100.100.100.200": true, "fd00:ec2::254": true,
		"127.0.0.1": false, "::1": false, "10.0.0.7": false, "192.0.2.7": false,
	} {
		address := net.JoinHostPort(host, "80")
		if err := checkURL("http://" + address + "/hook"); (err != nil) != refused {
			t.Errorf("adding %s gives %v", host, err)
		}
		if err := checkDial("tcp", address, nil); (err != nil) != refused {
			t.Errorf("dialling %s gives %v", host, err)
		}
	}
	if checkURL("http://[fe80::1%25eth0]/") == nil || checkDial("tcp", "[fe80::1%eth0]:80", nil) == nil {
		t.Error("a zone gets an address past the check")
	}
}
