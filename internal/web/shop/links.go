package shop

import (
	"regexp"
	"strings"
)

// changedLink is a sale's id followed by what a mail or chat program made of the rest:
// an escaped #, or the punctuation of the sentence that the link was in.
var changedLink = regexp.MustCompile(`^([A-Za-z0-9][\w-]*)(?:%(?:25)?23(.*)|(?:[.,;:!)]|%[0-9A-Fa-f]{2})+)$`)

// repairLink returns where the last part of a changed link should have led, as a relative address.
func repairLink(escaped string) (address string, changed bool) {
	parts := changedLink.FindStringSubmatch(escaped)
	if parts == nil {
		return "", false
	}
	return strings.TrimSuffix(parts[1]+"#"+parts[2], "#"), true
}
