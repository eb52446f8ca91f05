package adf

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// wrapper makes a sealed value one that ADF Studio can read in that column.
type wrapper struct{ prefix, suffix string }

// bytesMagic is all that stands before the raw ciphertext in the binary form, which is only read. The text form begins with
// it too, so that a Keyward that knows only the binary one sees a value that does not decrypt, and keeps its key.
const bytesMagic = "KWSEAL1\x00"

var (
	asText        = wrapper{"[Encrypted by Keyward] ", ""}
	asBlocks      = wrapper{`[{"type":"text","text":"[Encrypted by Keyward] `, `"}]`}
	asObject      = wrapper{`{"keyward_sealed":"`, `"}`}
	asAttachments = wrapper{`[{"filename":"encrypted","keyward_sealed":"`, `"}]`}
	// ADF Studio edits a file as UTF-8 text, so this form is ASCII, and says where it ends.
	asBytes = wrapper{bytesMagic + "[Encrypted by Keyward] ", " [End of encrypted content]"}
)

func (w wrapper) wrap(sealed []byte) any {
	if w != asBytes {
		return w.prefix + base64.StdEncoding.EncodeToString(sealed) + w.suffix
	}
	stored := make([]byte, 0, len(w.prefix)+base64.StdEncoding.EncodedLen(len(sealed))+len(w.suffix))
	return append(base64.StdEncoding.AppendEncode(append(stored, w.prefix...), sealed), w.suffix...)
}

// unwrap also gives the text that another program has put around a file's ciphertext. What does not decode does not open.
func (w wrapper) unwrap(stored any) (sealed, added []byte, wrapped bool) {
	if w != asBytes {
		text, _ := stored.(string)
		encoded, wrapped := strings.CutPrefix(text, w.prefix)
		if wrapped {
			sealed, _ = base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, w.suffix))
		}
		return sealed, nil, wrapped
	}
	blob, _ := record{stored}.bytes(0)
	if isBinaryForm(blob) {
		return blob[len(bytesMagic):], nil, true
	}
	before, rest, wrapped := bytes.Cut(blob, []byte(w.prefix))
	if !wrapped {
		return nil, nil, false
	}
	encoded, after, _ := bytes.Cut(rest, []byte(w.suffix))
	sealed, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil { // text was put before the end mark, or in its place
		after = slices.Concat(encoded[min(len(encoded), base64.StdEncoding.EncodedLen(len(sealed))):], after)
	}
	return sealed, slices.Concat(before, after), true
}

func isBinaryForm(stored any) bool {
	blob, _ := stored.([]byte)
	return bytes.HasPrefix(blob, []byte(bytesMagic)) && !bytes.HasPrefix(blob, []byte(asBytes.prefix))
}

func holdsSealedBytes(stored []byte) bool {
	return isBinaryForm(stored) || bytes.Contains(stored, []byte(asBytes.prefix))
}

// beginsWith is SQL.
func beginsWith(column, prefix string) string {
	return fmt.Sprintf("substr(CAST(%s AS BLOB), 1, %d) = x'%x'", column, len(prefix), prefix)
}

// holdsSealed is SQL for a value that has ciphertext in it.
func (w wrapper) holdsSealed(column string) string {
	if w != asBytes {
		return beginsWith(column, w.prefix)
	}
	return fmt.Sprintf("(%s OR instr(CAST(%s AS BLOB), x'%x'))", beginsWith(column, bytesMagic), column, w.prefix)
}

// holdsPlain is SQL for a value that is not all ciphertext.
func (w wrapper) holdsPlain(column string) string {
	sealed := beginsWith(column, w.prefix)
	if w == asBytes {
		// Ciphertext has no space, so the end mark must be all that there is from the first one on.
		rest := fmt.Sprintf("substr(CAST(%s AS BLOB), %d)", column, len(w.prefix)+1)
		sealed = fmt.Sprintf("iif(%s, substr(%[2]s, instr(%[2]s, x'20')) = x'%x', %s)",
			sealed, rest, w.suffix, beginsWith(column, bytesMagic))
	}
	return fmt.Sprintf("(typeof(%[1]s) IN ('text', 'blob') AND octet_length(%[1]s) > 0 AND NOT %[2]s)", column, sealed)
}
