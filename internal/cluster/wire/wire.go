// Package wire is what nodes send each other, and keep in the shared cache.
//
// Old and new nodes run side by side in a rolling upgrade, so the formats are
// written out here and do not follow the types in package sale. A field may be
// added. None may be renamed or given another type, since gob, JSON and the Lua
// scripts all find fields by name. The files in testdata are a release's bytes.
package wire

import (
	"encoding/gob"
	"encoding/json"
	"strings"
)

// convert maps a list to another type, and keeps a nil list nil.
func convert[From, To any](list []From, one func(From) To) []To {
	if list == nil {
		return nil
	}
	converted := make([]To, len(list))
	for i, value := range list {
		converted[i] = one(value)
	}
	return converted
}

func toGob[T []claim | []verdict](value T) string {
	var data strings.Builder
	_ = gob.NewEncoder(&data).Encode(value) // These types always encode.
	return data.String()
}

func fromGob[T []claim | []verdict](data string) (T, error) {
	var value T
	err := gob.NewDecoder(strings.NewReader(data)).Decode(&value)
	return value, err
}

func toJSON[T counts | route | state](value T) []byte {
	data, _ := json.Marshal(value) // These types always encode.
	return data
}
