package mysql

import "testing"

func TestServersThatIgnoreChecksAreTooOld(t *testing.T) {
	for version, fine := range map[string]bool{
		"5.7.44-log": false, "8.0.15": false, "8.0.16": true, "9.1.0": true,
		"10.5.23-MariaDB": false, "10.11.6-MariaDB-0+deb12u1": true, "11.4.2-MariaDB-log": true,
	} {
		if err := checkVersion(version); (err == nil) != fine {
			t.Errorf("%s: got %v", version, err)
		}
	}
}
