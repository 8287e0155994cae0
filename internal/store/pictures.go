package store

import (
	"context"
	"encoding/base64"
	"slices"
	"time"

	"dibs/internal/sale"
	"dibs/internal/sqldb"
)

var picturesTable = sqldb.Table{
	Name: "dibs_pictures", Key: []string{"id"},
	Columns: []string{"id", "data"},
	Updates: []string{"data"},
}

var unusedPicturesTable = sqldb.Table{
	Name: "dibs_unused_pictures", Key: []string{"id"},
	Columns: []string{"id", "unused_since"},
	Updates: []string{"unused_since"},
}

const unmarkPicture = `DELETE FROM dibs_unused_pictures WHERE id = ?`

// AddPicture keeps a picture in the ledger, so that every node and every backup has it.
func (st *Store) AddPicture(ctx context.Context, id string, data []byte) error {
	return st.write(ctx, func(s *sqldb.Session) error {
		// This locks the mark, so the picture is either spared or deleted before it is stored again.
		if err := s.Exec(unmarkPicture, id); err != nil {
			return err
		}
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

// PrunePictures marks the pictures that no sale has, and deletes those that were marked before a time.
// Each takes a transaction of its own. The delay spares a picture whose form is still being filled in.
func (st *Store) PrunePictures(ctx context.Context, now, before time.Time) error {
	pictures, err := readPictureUse(st.db.Reader(ctx))
	if err != nil {
		return err
	}
	for _, p := range pictures {
		marked := !p.unusedSince.IsZero()
		switch {
		case p.used && marked:
			err = st.exec(ctx, unmarkPicture, p.id)
		case !p.used && !marked:
			err = st.markPicture(ctx, p.id, now)
		case !p.used && p.unusedSince.Before(before):
			err = st.deleteMarkedPicture(ctx, p.id, before)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pictureUse says whether a sale has a picture, and since when it is marked.
type pictureUse struct {
	id          string
	used        bool
	unusedSince time.Time
}

func readPictureUse(s *sqldb.Session) ([]pictureUse, error) {
	const query = `SELECT id, (SELECT unused_since FROM dibs_unused_pictures marks WHERE marks.id = dibs_pictures.id) ` +
		`FROM dibs_pictures`
	pictures, err := sqldb.Collect(s, func(row sqldb.Scanner) (p pictureUse, err error) {
		err = row.Scan(&p.id, sqldb.FromMicros(&p.unusedSince))
		return p, err
	}, query)
	if err != nil || len(pictures) == 0 {
		return nil, err
	}
	const inUse = `SELECT image FROM dibs_sales WHERE image LIKE ? UNION SELECT logo FROM dibs_sales WHERE logo LIKE ? ` +
		`UNION SELECT image FROM dibs_items WHERE image LIKE ?`
	const uploaded = sale.PicturePath + "%"
	images, err := sqldb.Column[string](s, inUse, uploaded, uploaded, uploaded)
	slices.Sort(images)
	for i, p := range pictures {
		_, pictures[i].used = slices.BinarySearch(images, sale.PicturePath+p.id)
	}
	return pictures, err
}

func (st *Store) markPicture(ctx context.Context, id string, now time.Time) error {
	return st.write(ctx, func(s *sqldb.Session) error {
		s.Write(unusedPicturesTable, sqldb.Row{id, sqldb.Micros(now)})
		return nil
	})
}

// deleteMarkedPicture spares one that has been uploaded again meanwhile.
func (st *Store) deleteMarkedPicture(ctx context.Context, id string, before time.Time) error {
	return st.write(ctx, func(s *sqldb.Session) error {
		const query = `SELECT id FROM dibs_unused_pictures WHERE id = ? AND unused_since < ?`
		marks, err := sqldb.Column[string](s, query+s.ForUpdate(), id, sqldb.Micros(before))
		if err != nil || len(marks) == 0 {
			return err
		}
		if err := s.Exec(`DELETE FROM dibs_pictures WHERE id = ?`, id); err != nil {
			return err
		}
		return s.Exec(unmarkPicture, id)
	})
}
