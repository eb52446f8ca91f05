package workspace

import (
	"encoding/base64"
	"maps"
	"testing"
)

// What is read of a snapshot is stored and read again alike, and a list that lost its last byte is not taken for whole.
func FuzzSnapshotNodes(f *testing.F) {
	for _, name := range []string{"src/main.go", "caf\xe9"} {
		encoded, _ := nodes{name: {Kind: fileNode, Stamp: stamp{3, 4, 5, 0o644}, Recent: true, Digest: [32]byte{1}}}.MarshalText()
		packed, _ := base64.StdEncoding.AppendDecode(nil, encoded)
		f.Add(append(packed, packed[1:]...))
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		var read, again nodes
		if read.UnmarshalText(base64.StdEncoding.AppendEncode(nil, packed)) != nil || len(packed) == 0 {
			return
		}
		encoded, _ := read.MarshalText()
		if err := again.UnmarshalText(encoded); err != nil || !maps.Equal(read, again) {
			t.Errorf("%v is read back as %v: %v", read, again, err)
		}
		if again.UnmarshalText(base64.StdEncoding.AppendEncode(nil, packed[:len(packed)-1])) == nil {
			t.Errorf("cut short, it is read as %v", again)
		}
	})
}
