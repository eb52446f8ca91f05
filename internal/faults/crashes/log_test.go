package crashes

import (
	"bytes"
	"os"
	"testing"

	. "keyward/internal/testkit"
)

func TestALogThatWasCutOffBeforeItsFirstRowIsNoDamage(t *testing.T) {
	t.Parallel()
	cuts := map[string]func([]byte) []byte{"after its header": func(log []byte) []byte { return log[:32] }}
	if Stressed(0, 1) == 1 { // SQLite tries this one for ten seconds
		cuts["with a torn header"] = func(log []byte) []byte { return bytes.Repeat([]byte{7}, len(log)) }
	}
	for name, cut := range cuts {
		s := newStage(t)
		s.person().Create(t, s.file("a"), "key", "value")
		other := Database(s.file("a"))
		Must(other.Exec(`INSERT INTO adf_meta (key, value) VALUES ('in the log', '')`))
		killed := Copy(t, s.file("a"), s.file("killed"))
		Copy(t, s.file("a")+"-shm", killed+"-shm")
		OK(t, os.WriteFile(killed+"-wal", cut(Must(os.ReadFile(s.file("a")+"-wal"))), 0o600))
		OK(t, other.Close())
		if got := Readable(s.person().Open(t, killed)); got["key"] != "value" {
			t.Errorf("%s: it holds %q", name, got)
		}
	}
}
