package tree

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
)

// FuzzParse holds Parse and Encode to what encoding/json makes of the same text.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		` {"a" : [1, -2.5e+3, true, false, null, {}, []], "": "\"\\", "é\n": "\ud83d\ude00\ud800<"} `, "7", `"\\"`, `[1,]`, `{"a":1} 2`, `{"a"`, "",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		value, err := Parse(text)
		if err != nil {
			return
		}
		for _, text := range [][]byte{bytes.TrimPrefix(text, []byte("\ufeff")), Encode(value)} {
			var want any
			decoder := json.NewDecoder(bytes.NewReader(text))
			decoder.UseNumber()
			if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(Plain(value), want) {
				t.Errorf("%q: got %#v, want %#v, %v", text, Plain(value), want, err)
			}
		}
	})
}
