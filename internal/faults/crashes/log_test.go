package crashes

import (
	"bytes"
	"fmt"
	"os"
	"testing"
	"time"

	"keyward/backend/adf"
	. "keyward/internal/testkit"
)

func init() {
	jobs["keep open"] = func(args ...string) (string, error) {
		other := Database(stage(args[0]).file("a"))
		Must(other.Exec(`INSERT INTO adf_meta (key, value) VALUES ('in the log', 'seen')`))
		fmt.Println("open")
		time.Sleep(time.Minute)
		return "never killed", other.Close()
	}
}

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

func TestTheNextWriteClearsAwayTheIndexOfAnEndedWritersLog(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	a := s.person().Create(t, s.file("a"))
	OK(t, os.WriteFile(s.file("a")+"-shm", make([]byte, 32<<10), 0o600))
	OK(t, a.SetMode("auto"))
	if left := Must(os.ReadDir(s.agents())); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

// A reader finds the index so for a moment during each commit, and for good if the writer is killed just then.
func TestAFileIsReadWhileTheIndexOfItsLogIsHalfWritten(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.person().Create(t, s.file("a"))
	other, _ := beside(t, "keep open", s)
	Must(other.Line())
	index := Must(os.OpenFile(s.file("a")+"-shm", os.O_WRONLY, 0))
	Must(index.Write(make([]byte, 48))) // the first of its header's two copies
	OK(t, index.Close())

	defer Unchanged(t, s.agents())()
	OK(t, adf.View(s.file("a"), func(reader *adf.Reader) error {
		entries, err := reader.MetaEntries("in the log")
		if len(entries) != 1 {
			t.Errorf("the row in the log reads %v", entries)
		}
		return err
	}))
}
