package store

import (
	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

var (
	restocksTable = sqldb.Table{
		Name:    "dibs_restocks",
		Columns: []string{"sale", "restock_key", "item", "added"},
		Key:     []string{"sale", "restock_key"},
	}
	restocksByKey = sqldb.Lookup{Table: restocksTable.Name, Index: "PRIMARY", Column: "restock_key"}
)

func readRestocks(s *sqldb.Session, key sale.Key, restockKeys []string) ([]sale.Restock, error) {
	scan := func(row sqldb.Scanner) (r sale.Restock, err error) {
		err = row.Scan(&r.Key, &r.Item, &r.Add)
		return r, err
	}
	return sqldb.Find(s, scan, `restock_key, item, added`, restocksByKey.In("sale", int64(key)), restockKeys)
}

func writeRestocks(s *sqldb.Session, key sale.Key, restocks []sale.Restock) {
	var rows []sqldb.Row
	for _, r := range restocks {
		rows = append(rows, sqldb.Row{int64(key), r.Key, r.Item, r.Add})
	}
	s.Write(restocksTable, rows...)
}
