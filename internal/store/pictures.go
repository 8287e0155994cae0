package store

import (
	"context"
	"encoding/base64"

	"dibs/internal/sqldb"
)

var picturesTable = sqldb.Table{
	Name: "dibs_pictures", Key: []string{"id"},
	Columns: []string{"id", "data"},
	Updates: []string{"data"},
}

// AddPicture keeps a picture in the ledger, so that every node and every backup has it.
func (st *Store) AddPicture(ctx context.Context, id string, data []byte) error {
	return st.write(ctx, func(s *sqldb.Session) error {
		s.Write(picturesTable, sqldb.Row{id, base64.StdEncoding.EncodeToString(data)})
		return nil
	})
}

// Picture returns nil if there is none.
func (st *Store) Picture(ctx context.Context, id string) ([]byte, error) {
	found, err := sqldb.Column[string](st.db.Reader(ctx), `SELECT data FROM dibs_pictures WHERE id = ?`, id)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(found[0])
}
