package front

import (
	"bufio"
	"bytes"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/valyala/fasthttp"
	"golang.org/x/net/http/httpguts"
)

var (
	errPartial = errors.New("more of the request is to come")
	errUnusual = errors.New("the request is for the server")
	endOfLine  = []byte("\r\n")
	endOfHead  = []byte("\r\n\r\n")
)

// request is an http.Request whose memory is used again once it has been answered. Its strings may be kept.
type request struct {
	http.Request
	header http.Header
	values []string
	body   body
}

type body struct{ bytes.Reader }

func (*body) Close() error { return nil }

var requests = sync.Pool{New: func() any { return &request{header: http.Header{}} }}

func (r *request) release() {
	clear(r.header)
	r.values = r.values[:0]
	r.body.Reset(nil)
	requests.Put(r)
}

// parser has the memory that reading a head needs.
type parser struct {
	source   bytes.Reader
	buffered *bufio.Reader
	head     fasthttp.RequestHeader
	// text has the method, the target, and each header's name and value, which end at ends.
	text []byte
	ends []int
}

var parsers = sync.Pool{New: func() any {
	p := &parser{buffered: bufio.NewReaderSize(nil, maxRequest)}
	p.head.DisableSpecialHeader()
	return p
}}

// parse reads the request at the start of some bytes, and says how many it takes. Its body refers to them.
// What does not come from the bytes is copied from blank.
func parse(blank *http.Request, data []byte) (r *request, size int, err error) {
	end := bytes.Index(data, endOfHead)
	if end < 0 && len(data) < maxRequest {
		return nil, 0, errPartial
	}
	headSize := end + len(endOfHead)
	if end < 0 || headSize > maxRequest {
		return nil, 0, errUnusual
	}
	r = requests.Get().(*request)
	r.Request = *blank
	if !r.readHead(data[:headSize]) || r.ContentLength > int64(maxRequest-headSize) {
		r.release()
		return nil, 0, errUnusual
	}
	size = headSize + int(r.ContentLength)
	if len(data) < size {
		r.release()
		return nil, 0, errPartial
	}
	r.body.Reset(data[headSize:size])
	r.Body = &r.body
	return r, size, nil
}

// readHead returns false for any head that the server might read otherwise, refuse, or have more to do for.
func (r *request) readHead(head []byte) (ordinary bool) {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	if !p.split(head) {
		return false
	}
	// One string holds all the parts, so that they cost one allocation.
	text := string(p.text)
	r.Method = text[:p.ends[0]]
	r.RequestURI = text[p.ends[0]:p.ends[1]]
	r.Header = r.header
	for i := 2; i < len(p.ends); i += 2 {
		name := text[p.ends[i-1]:p.ends[i]]
		r.values = append(r.values, text[p.ends[i]:p.ends[i+1]])
		last := len(r.values)
		r.header[name] = r.values[last-1 : last : last]
		if strings.Contains(name, " ") {
			return false
		}
	}
	repeatsAName := len(r.header) < len(r.values)
	return !repeatsAName && r.readTarget() && r.readFraming()
}

// split has fasthttp take a head apart.
func (p *parser) split(head []byte) bool {
	p.source.Reset(head)
	p.buffered.Reset(&p.source)
	if p.head.Read(p.buffered) != nil || !p.head.IsHTTP11() || p.buffered.Buffered() > 0 {
		return false
	}
	p.text, p.ends = p.text[:0], p.ends[:0]
	p.keep(p.head.Method())
	p.keep(p.head.RequestURI())
	lines := 2 // the first, and the empty one
	for name, value := range p.head.AllInOrder() {
		p.keep(name)
		p.keep(value)
		lines++
	}
	// Parsers differ on folded lines, and on empty ones before the first.
	return bytes.Count(head, []byte("\n")) == lines
}

func (p *parser) keep(part []byte) {
	p.text = append(p.text, part...)
	p.ends = append(p.ends, len(p.text))
}

func (r *request) first(name string) string {
	if values := r.header[name]; values != nil {
		return values[0]
	}
	return ""
}

func (r *request) readTarget() (ordinary bool) {
	var err error
	r.URL, err = url.ParseRequestURI(r.RequestURI)
	r.Host = r.first("Host")
	delete(r.header, "Host")
	isPath := err == nil && r.RequestURI[0] == '/'
	return isPath && httpguts.ValidHostHeader(r.Host) && r.Method != http.MethodHead
}

func (r *request) readFraming() (ordinary bool) {
	if r.header["Transfer-Encoding"] != nil || r.header["Expect"] != nil {
		return false
	}
	r.Close = httpguts.HeaderValuesContainsToken(r.header["Connection"], "close")
	if r.header["Content-Length"] == nil {
		return true
	}
	length, err := strconv.ParseUint(r.first("Content-Length"), 10, 16)
	r.ContentLength = int64(length) //nolint:gosec // It has 16 bits.
	return err == nil
}
