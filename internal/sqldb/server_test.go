package sqldb

import "testing"

func TestAnAddressIsPassedOnAsItWasGiven(t *testing.T) {
	for address, fine := range map[string]bool{
		"postgres://dibs:p%2Fw@db:5432/shop":            true,
		"postgres://dibs:p,w@db1:5432,db2/shop":         true,
		"postgresql://[::1]:5432,[::2]:5433/shop?a=b":   true,
		"postgres://dibs@%2Frun%2Fpostgresql:5432/shop": true,
		"postgres:///shop?host=/run/postgresql":         true,
		"postgres:///?service=shop":                     true,
		"mysql://dibs@/shop?socket=/run/mysqld.sock":    true,
		"postgres://db1,db2":                            false,
		"postgres://dibs:pass,wo/rd@db/shop":            false,
		"postgres://dibs:pass,wo?dbname=rd@db/shop":     false,
		"postgres://dibs@%2Frun%zz/shop":                false,
		"dibs:password@tcp(db)/shop":                    false,
		"/run/postgresql/shop":                          false,
	} {
		u, err := ParseURL(address)
		if (err == nil) != fine || (fine && u.String() != address) {
			t.Errorf("%s: got %v, %v", address, u, err)
		}
	}
}
