package console

import (
	"bytes"
	"context"
	"image"
	_ "image/jpeg" // a format that a picture may have
	_ "image/png"  // another
	"net/http"
	"time"

	_ "golang.org/x/image/webp" // and the last

	"dibs/internal/sale"
	"dibs/internal/web"
)

const maxPicture = 5 << 20

// Pictures keeps those that were uploaded, by their hash.
type Pictures interface {
	AddPicture(ctx context.Context, id string, data []byte) error
	// Picture returns nil if there is none.
	Picture(ctx context.Context, id string) ([]byte, error)
}

// takePicture stores the form's picture, if it has one, and makes it the form's image.
func (req *request) takePicture() error {
	data := req.picture
	if len(data) == 0 {
		return nil
	}
	_, format, err := image.DecodeConfig(bytes.NewReader(data))
	knownFormat := format == "png" || format == "jpeg" || format == "webp"
	if err != nil || !knownFormat || len(data) > maxPicture {
		return sale.RefuseField("picture", "field.picture")
	}
	id := web.NewBody("image/"+format, data).Hash
	req.Form.Set("image", sale.PicturePath+id)
	return req.Pictures.AddPicture(req.ctx, id, data)
}

func (c *console) servePicture(w http.ResponseWriter, r *http.Request) {
	id := r.PathValue("picture")
	body, err := c.pictures.Get(r.Context(), id, func() (*web.Body, error) {
		// Only a sale's own picture is looked up, so that invented ones cost no query.
		if !c.Admin.HasImage(sale.PicturePath + id) {
			return nil, sale.ErrNoSale
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), 10*time.Second)
		defer cancel()
		data, err := c.Pictures.Picture(ctx, id)
		if err == nil && data == nil {
			err = sale.ErrNoSale
		}
		return web.NewBody(http.DetectContentType(data), data), err
	})
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err != nil {
		w.Header().Set("Cache-Control", web.NoStore)
		http.NotFound(w, r)
		return
	}
	body.Serve(w, r, web.Forever)
}
