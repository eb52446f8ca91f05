package crashes

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"keyward/backend/agent"
	. "keyward/internal/testkit"
)

func init() {
	jobs["convert"] = func(args ...string) (string, error) {
		ctx := context.Background()
		a, err := agent.Open(stage(args[0]).person().Me(), stage(args[0]).file("a"), NoPassword)
		if err == nil && args[1] != "on" {
			err = a.UnlockPrivate(ctx, password, nil)
		}
		switch {
		case err != nil:
		case args[1] == "on":
			err = a.MakePrivate(ctx, agent.PrivateOptions{Passphrase: password, Workspace: true}, nil)
		case args[1] == "new key":
			err = a.ChangeWraps(ctx, agent.WrapChange{Passphrase: password}, nil)
		default:
			err = a.EndPrivate(ctx, nil)
		}
		return "done", err
	}
}

func TestAKilledConversionResumesAndLosesNothing(t *testing.T) {
	s, random := newStage(t), rand.New(rand.NewPCG(1, 2))
	path := s.person().Create(t, s.file("a")).Path()
	// Enough for several batches.
	SQL(t, path, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
		INSERT INTO adf_loop (role, content_json, created_at)
		SELECT 'user', json_array(json_object('type', 'text', 'text', ?1 || hex(randomblob(1500)))), i FROM n;
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 24)
		INSERT INTO adf_files SELECT i, CAST(?1 || hex(randomblob(1 << 19)) AS BLOB), NULL, 0, 'none', 0, '', '' FROM n`, canary)
	original := Copy(t, path, filepath.Join(t.TempDir(), "original.adf"))
	tally, windows := map[string]int{}, map[string]time.Duration{}
	// The first round is not killed, and gives each direction's length.
	for round := range 1 + killCount(2, 40) {
		for _, direction := range []string{"on", "new key", "off"} {
			child, start := victim("convert", string(s), direction), time.Now()
			child.Env = append(child.Env, "TMPDIR="+t.TempDir())
			OK(t, child.Ready())
			if child.Go(); round > 0 {
				time.Sleep(time.Duration(random.Int64N(int64(windows[direction]))))
				_ = child.Process.Kill()
			}
			if result, err := child.Result(); round == 0 {
				OK(t, err)
				windows[direction] = time.Since(start)
			} else if result != "done" {
				tally[fmt.Sprint("kills of ", direction)]++
			}

			a := s.person().Open(t, path)
			if a.Privacy().Converting {
				tally["resumed"]++
			}
			if a.Privacy().State == "locked" {
				OK(t, a.UnlockPrivate(t.Context(), password, nil))
			}
			if notes := a.TakeReport().Notes; a.Privacy().Converting || len(notes) > 0 {
				t.Fatalf("after %s it did not resume: %q", direction, notes)
			}
			if isOff := a.Privacy().State == "off"; isOff != (direction == "off") { // the kill came before it began
				NewChild("convert", string(s), direction).Run(t)
			}
			if direction != "off" && OnDisk(path, []byte(canary)) {
				t.Fatalf("plain text is left after %s", direction)
			}
		}
		db := Database(path)
		var same int
		Must(db.Exec(`ATTACH ? AS old`, original))
		OK(t, db.QueryRow(`SELECT (SELECT count(*) FROM adf_loop JOIN old.adf_loop USING (seq, content_json)) + (SELECT count(*)
			FROM adf_files JOIN old.adf_files USING (path, content))`).Scan(&same))
		if OK(t, db.Close()); same != 2000+24+4 {
			t.Fatalf("only %d rows came back", same)
		}
	}
	t.Log(tally)
}
