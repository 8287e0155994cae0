package front

import (
	"bytes"
	"cmp"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// maxPooled keeps the buffers of rare, large answers out of the pool.
const maxPooled = 16 << 10

// response is an http.ResponseWriter that sends a whole answer with one system call.
type response struct {
	conn   *conn
	header http.Header
	status int
	head   bytes.Buffer
	body   []byte
	// closing says that this is the connection's last answer.
	closing bool
	sent    bool
	err     error
}

var responses = sync.Pool{New: func() any { return &response{header: http.Header{}} }}

func newResponse(c *conn, closing bool) *response {
	w := responses.Get().(*response)
	w.conn = c
	w.closing = closing
	return w
}

func (w *response) release() {
	if cap(w.body) > maxPooled {
		return
	}
	clear(w.header)
	w.head.Reset()
	*w = response{header: w.header, head: w.head, body: w.body[:0]}
	responses.Put(w)
}

func (w *response) Header() http.Header { return w.header }

func (w *response) WriteHeader(status int) { w.status = cmp.Or(w.status, status) }

// Write keeps the data for finish, unless it is all that Content-Length announced. That spares a page a copy.
func (w *response) Write(data []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	length := w.header["Content-Length"]
	switch {
	case w.sent:
		return 0, http.ErrContentLength
	case len(w.body) == 0 && len(length) == 1 && length[0] == strconv.Itoa(len(data)):
		w.send(data)
	default:
		w.body = append(w.body, data...)
	}
	return len(data), w.err
}

func (w *response) finish() error {
	if !w.sent {
		w.WriteHeader(http.StatusOK)
		w.send(w.body)
	}
	return w.err
}

func (w *response) send(body []byte) {
	w.sent = true
	w.closing = w.closing || w.header.Get("Connection") == "close" || w.conn.listener.open.Err() != nil
	if !w.mayHaveBody() {
		body = nil
	}
	w.writeHead(len(body))
	if len(body) > maxPooled/4 {
		_, w.err = (&net.Buffers{w.head.Bytes(), body}).WriteTo(w.conn.Conn)
		return
	}
	w.head.Write(body)
	_, w.err = w.conn.Write(w.head.Bytes())
}

func (w *response) mayHaveBody() bool {
	return w.status != http.StatusNoContent && w.status != http.StatusNotModified
}

// framing lists the headers that writeHead works out itself.
var framing = map[string]bool{"Connection": true, "Content-Length": true, "Date": true}

func (w *response) writeHead(length int) {
	head := append(w.head.AvailableBuffer(), "HTTP/1.1 "...)
	head = strconv.AppendInt(head, int64(w.status), 10)
	head = append(head, ' ')
	head = append(head, http.StatusText(w.status)...)
	head = append(head, "\r\nDate: "...)
	head = time.Now().UTC().AppendFormat(head, http.TimeFormat)
	if w.mayHaveBody() {
		head = append(head, "\r\nContent-Length: "...)
		head = strconv.AppendInt(head, int64(length), 10)
	}
	if w.closing {
		head = append(head, "\r\nConnection: close"...)
	}
	w.head.Write(append(head, "\r\n"...))
	_ = w.header.WriteSubset(&w.head, framing) // A buffer takes anything.
	w.head.WriteString("\r\n")
}
