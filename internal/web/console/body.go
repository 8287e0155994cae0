package console

import (
	"errors"
	"io"
	"net/http"
	"net/url"

	"dibs/internal/sale"
)

// The sizes that a form may have. One with a picture that is too large is still read, so that it can come back.
const maxAnonymous, maxText, maxForm = 4 << 10, 1 << 20, 100 << 20

var errLargeForm = sale.Errorf(sale.CodeTooLarge, "The form was too large. Go back, and choose a picture of up to 5 MiB.")

func (v *visit) readForm() error {
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, map[bool]int64{true: maxForm, false: maxAnonymous}[v.User.Name != ""])
	parts, err := v.r.MultipartReader()
	if err != nil {
		if v.r.ParseForm() != nil {
			return errLargeForm
		}
		v.Form = v.r.PostForm
		return nil
	}
	form := url.Values{}
	for room := maxText; room >= 0; {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			v.Form = form
			return nil
		} else if err != nil {
			break
		}
		data, err := io.ReadAll(io.LimitReader(part, maxPicture+1))
		if err != nil {
			break
		}
		if name := part.FormName(); name == "picture" {
			v.picture = data
		} else {
			form.Add(name, string(data))
			room -= 1 + len(name) + len(data)
		}
	}
	return errLargeForm
}
