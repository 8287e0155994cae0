package web

import (
	"net/http"
	"strconv"
	"strings"
)

// acceptsGzip reports whether a client takes gzip, and has not said that it prefers no encoding (RFC 9110, 12.5.3).
func acceptsGzip(r *http.Request) bool {
	var gzip, identity, others float64
	namesGzip := false
	for _, line := range r.Header["Accept-Encoding"] {
		for entry := range strings.SplitSeq(line, ",") {
			coding, parameter, _ := strings.Cut(strings.ToLower(entry), ";")
			switch strings.TrimSpace(coding) {
			case "gzip", "x-gzip":
				gzip = weight(parameter)
				namesGzip = true
			case "identity":
				identity = weight(parameter)
			case "*":
				others = weight(parameter)
			}
		}
	}
	if !namesGzip {
		gzip = others
	}
	return gzip > 0 && gzip >= identity
}

// weight reads a parameter such as "q=0.8". One that cannot be read is a refusal, since plain bytes are always safe.
func weight(parameter string) float64 {
	parameter = strings.TrimSpace(parameter)
	if parameter == "" {
		return 1
	}
	q, err := strconv.ParseFloat(strings.TrimPrefix(parameter, "q="), 64)
	if err != nil {
		return 0
	}
	return q
}

// varyByEncoding keeps Vary to one line, because some caches read only one.
func varyByEncoding(header http.Header) {
	names := "Accept-Encoding"
	if earlier := header["Vary"]; len(earlier) > 0 {
		names = strings.Join(earlier, ", ") + ", " + names
	}
	header["Vary"] = []string{names}
}
