package copies_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/copies"
	"keyward/backend/fault"
	"keyward/backend/merge"
	"keyward/backend/secret"
	"keyward/backend/setup"
	"keyward/backend/timers"
	. "keyward/internal/testkit"
)

func TestSettingsAndTextsMergeByItemAndByLine(t *testing.T) {
	f := fork(t, func(a *agent.Agent) {
		OK(t, a.SetConfig("instructions", `"First.\nSecond.\nThird."`))
		put(t, a, "old.txt", "old")
	})
	OK(t, f.a.SetConfig("instructions", `"1st.\nSecond.\nThird."`))
	OK(t, f.b.SetConfig("instructions", `"First.\nSecond.\n3rd."`))
	OK(t, f.a.SetConfig("model.temperature", "0.1"))
	OK(t, f.b.SetConfig("model.max_tokens", "77"))
	put(t, f.a, "poem.txt", strings.Replace(poem, "one", "ONE", 1))
	Must(setup.Remove(f.b, "old.txt", nil))
	Must(setup.Protect(f.b, "poem.txt", setup.NoDelete))
	put(t, f.a, "mind/log.md", "# Memory log\nhere\n")
	time.Sleep(2 * time.Millisecond)
	put(t, f.b, "mind/log.md", "# Memory log\nthere\n")
	SQL(t, f.b.Path(), `UPDATE adf_files SET content = CAST(replace(content, 'five', 'FIVE') AS BLOB) WHERE path = 'poem.txt';
		UPDATE adf_config SET config_json = json_set(config_json, '$.from_the_future', json('{"a": [1]}'), '$.description', 'by Studio');
		INSERT INTO adf_meta VALUES ('mood', 'good', 'none'); INSERT INTO adf_files VALUES ('empty', x'', NULL, 0, 'none', 0, 'c', 'u')`)
	f.mergeBothWays(plainly)
	f.requireFile("poem.txt", "ONE\ntwo\nthree\nfour\nFIVE\n")
	f.requireFile("mind/log.md", "# Memory log\nhere\nthere\n")
	f.requireQuery(`SELECT json_extract(config_json, '$.instructions', '$.model.temperature', '$.model.max_tokens', '$.from_the_future',
		'$.description') FROM adf_config`,
		`["1st.\nSecond.\n3rd.",0.1,77,{"a":[1]},"by Studio"]`)
	f.requireQuery(`SELECT group_concat(path || ' ' || protection || ' ' || size)
		FROM (SELECT * FROM adf_files WHERE path NOT LIKE '%.md' ORDER BY 1)`,
		"empty none 0,poem.txt no_delete 24")
	f.requireQuery(`SELECT value FROM adf_meta WHERE key = 'mood'`, "good")
	if f.a.Details().InstructionsChanged {
		t.Error("instructions that the owner wrote are pointed out")
	}
	f.secondOpinion()
}

func TestAConflictShowsBothSidesWithoutSecrets(t *testing.T) {
	f := fork(t)
	put(t, f.a, "poem.txt", strings.Replace(poem, "two", "sk-first-value", 1))
	put(t, f.b, "poem.txt", strings.Replace(poem, "two", "zwei", 1))
	OK(t, f.a.SetConfig("description", `"ours"`))
	OK(t, f.b.SetConfig("description", `"theirs"`))
	shown := f.conflicts("setting description", "file poem.txt")
	if shown[0].Theirs.Text != "theirs" || !strings.HasPrefix(shown[1].Ours.Text, "one\n[redacted]\n") || shown[1].Theirs.ChangedAt == 0 {
		t.Errorf("got %+v", shown)
	}
	f.merge(copies.Options{Prefer: merge.Theirs})
	f.requireFile("poem.txt", strings.Replace(poem, "two", "zwei", 1))
}

func TestCodeThatNobodyHasReadIsNotTrusted(t *testing.T) {
	f := fork(t, func(a *agent.Agent) {
		for _, path := range []string{"kept.js", "withdrawn.js", "poem.txt"} {
			put(t, a, path, poem)
			OK(t, a.Authorize(path, []byte(poem)))
		}
	})
	OK(t, f.b.Deauthorize("withdrawn.js"))
	for one, line := range map[*agent.Agent]string{f.a: "one", f.b: "five"} {
		put(t, one, "poem.txt", strings.Replace(poem, line, "new", 1))
		OK(t, one.Authorize("poem.txt", Must(one.File("poem.txt"))))
	}
	put(t, f.b, "new.js", poem)
	OK(t, f.b.Authorize("new.js", []byte(poem)))
	put(t, f.a, "unread.js", "ours")
	OK(t, f.b.SetConfig("triggers.on_startup", `{"enabled": true, "targets": [{"scope": "system", "lambda": "unread.js:main"}]}`))
	result := f.mergeBothWays(plainly)
	f.requireQuery(`SELECT group_concat(path) FROM (SELECT path FROM adf_files WHERE authorized ORDER BY 1)`, "kept.js,new.js")
	f.requireNote(result, "poem.txt is not authorized")
	f.requireQuery(`SELECT body ->> 'unreviewed_code' FROM keyward_receipt`, `["unread.js"]`)
}

func addTurns(t *testing.T, a *agent.Agent, rows ...string) {
	for _, row := range rows {
		role, block, _ := strings.Cut(row, " ")
		if !strings.HasPrefix(block, "{") {
			block = `{"type":"text","text":"` + block + `"}`
		}
		live(t, a, func(work *adf.Work) error { return work.AddTurn(adf.Turn{Role: role, Content: "[" + block + "]"}) })
		time.Sleep(2 * time.Millisecond)
	}
}

const wordsInOrder = `SELECT group_concat(coalesce(content_json ->> '$[0].text', content_json ->> '$[0].type'), ' ')
	FROM (SELECT * FROM adf_loop ORDER BY coalesce(ord, seq))`

func TestExchangesInterleaveWholeAndASummaryHidesNoneOfTheOthers(t *testing.T) {
	f := fork(t, func(a *agent.Agent) { addTurns(t, a, "user hello", "assistant hi") })
	signed := `{"type":"tool_use","id":"1","name":"x","input":{},"keyward_origin":{"item":"signature"}}`
	addTurns(t, f.a, "user a1", "assistant "+signed)
	addTurns(t, f.b, "user b1", "assistant b2")
	addTurns(t, f.a, `user {"type":"tool_result","tool_use_id":"1"}`, "assistant a2", "user a3",
		`user {"type":"text","text":"[Context: status]","keyward_row":{"summary":{"text":"so far","from":7,"task":"a1"}}}`)
	f.mergeBothWays(plainly)
	f.requireQuery(wordsInOrder, "hello hi a1 tool_use tool_result a2 b1 b2 a3 [Context: status]")
	f.requireQuery(`SELECT content_json FROM adf_loop WHERE seq = 4`, "["+signed+"]")
	f.requireQuery(`SELECT content_json -> '$[0].keyward_row.summary' FROM adf_loop WHERE seq = 10`, `{"text":"so far","from":7}`)
	f.requireQuery(`SELECT content_json ->> '$[0].text' FROM adf_loop WHERE seq = 7`, "b1")
}

func TestAClearedConversationStaysClearedButForWhatItNeverHad(t *testing.T) {
	f := fork(t, func(a *agent.Agent) { addTurns(t, a, "user old", "assistant older") })
	addTurns(t, f.a, "user unseen")
	OK(t, f.b.ClearConversation())
	addTurns(t, f.b, "user fresh")
	f.mergeBothWays(plainly)
	f.requireQuery(wordsInOrder, "unseen fresh")
}

func TestRowsThatStudioWroteAreKept(t *testing.T) {
	f := fork(t, func(a *agent.Agent) {
		addTurns(t, a, "user first", "user second")
		SQL(t, a.Path(), `INSERT INTO adf_inbox (id, "from", content, received_at) VALUES ('both', 'x', 'hello', 1);
			INSERT INTO adf_tasks (id, tool, created_at) VALUES ('task', 'x', 1); CREATE TABLE local_facts (id INTEGER PRIMARY KEY, fact)`)
	})
	SQL(t, f.a.Path(), `INSERT INTO adf_inbox (id, "from", content, received_at) VALUES ('ours', 'x', 'hello', 2);
		INSERT INTO local_facts VALUES (1, 'a');
		INSERT INTO adf_loop (role, content_json, created_at) VALUES ('user', '[{"text":"A"}]', 3e12);
		INSERT INTO adf_logs (message, created_at) VALUES ('ours', 5)`)
	SQL(t, f.b.Path(), `ALTER TABLE adf_inbox ADD COLUMN colour TEXT; UPDATE adf_inbox SET status = 'read', colour = 'red';
		INSERT INTO adf_outbox (id, "from", "to", content, created_at) VALUES ('sent', 'x', 'y', 'bye', 3);
		UPDATE adf_tasks SET status = 'completed', result = 'done'; INSERT INTO local_facts VALUES (2, 'b');
		INSERT INTO adf_loop (role, content_json, created_at) VALUES ('user', '[{"text":"B"}]', 3e12 + 1);
		INSERT INTO adf_loop (role, content_json, created_at, ord) VALUES ('user', '[{"text":"[Loop Compacted]"}]', 1, 1);
		INSERT INTO adf_logs (message, created_at) VALUES ('theirs', 5);
		INSERT INTO adf_audit (source, entry_count, size_bytes, data, created_at) VALUES ('loop', 1, 1, x'00', 1);
		CREATE TABLE "local odd" (a, b, PRIMARY KEY (b, a)) WITHOUT ROWID; CREATE INDEX odd ON "local odd" (a);
			INSERT INTO "local odd" VALUES (1, x''), (2.5, 'z');
		CREATE TABLE local_bag (a); INSERT INTO local_bag VALUES (1), (1)`)
	f.mergeBothWays(plainly)
	f.requireQuery(wordsInOrder, "first [Loop Compacted] second A B")
	f.requireQuery(`SELECT group_concat(id || status || coalesce(colour, ''))
		FROM (SELECT * FROM adf_inbox ORDER BY id)`, "bothreadred,oursunread")
	f.requireQuery(`SELECT (SELECT result FROM adf_tasks) || (SELECT content FROM adf_outbox) || (SELECT count(*) FROM adf_audit) ||
		(SELECT group_concat(fact) FROM local_facts) || (SELECT sum(a)
		FROM "local odd" INDEXED BY odd) || (SELECT count(*) FROM local_bag) ||
		(SELECT count(*) FROM adf_logs WHERE created_at = 5)`, "donebye1a,b3.522")

	SQL(t, f.a.Path(), `INSERT INTO local_facts VALUES (3, 'ours')`)
	SQL(t, f.b.Path(), `INSERT INTO local_facts VALUES (3, 'theirs')`)
	f.conflicts("table local_facts")
	f.merge(copies.Options{Prefer: merge.Theirs})
	f.requireQuery(`SELECT group_concat(fact) FROM local_facts`, "a,b,theirs")
	f.secondOpinion()
}

func TestTimersKeepTheirProgressAndWhatTheyOwe(t *testing.T) {
	add := func(a *agent.Agent, note string) int64 {
		return Must(timers.Add(a.Source(), timers.Typed{Every: "1h", Note: note}, time.Now())).ID
	}
	f := fork(t, func(a *agent.Agent) {
		add(a, "fired")
		add(a, "removed")
		live(t, a, func(work *adf.Work) error { return work.AddWake(adf.Wake{Timer: 1, Note: "taken", At: 1}) })
	})
	add(f.a, "ours")
	OK(t, timers.Remove(f.b.Source(), 2))
	theirs := add(f.b, "theirs")
	SQL(t, f.b.Path(), `UPDATE adf_timers SET run_count = 3, last_fired_at = 9 WHERE id = 1`)
	live(t, f.b, func(work *adf.Work) error {
		OK(t, work.DeleteWake(adf.Wake{ID: 1, Timer: 1, At: 1}))
		return work.AddWake(adf.Wake{Timer: theirs, Note: "owed", At: 2})
	})
	f.mergeBothWays(plainly)
	f.requireQuery(`SELECT group_concat(payload || run_count) FROM adf_timers`, "fired3,ours0,theirs0")
	f.requireQuery(`SELECT group_concat(note || ' for ' || payload)
		FROM keyward_wakes LEFT JOIN adf_timers t ON t.id = timer_id`, "owed for theirs")
	f.requireQuery(`SELECT body ->> 'timers_fire' FROM keyward_receipt`, "1")
}

func turnsOf(t *testing.T, a *agent.Agent) (words []string) {
	OK(t, Must(a.Source().Read()).View(func(reader *adf.Reader) error {
		turns, _, err := reader.Turns(1 << 20)
		for _, turn := range turns {
			words = append(words, string(turn.Seal)+strings.TrimSuffix(strings.TrimPrefix(turn.Content, `[{"type":"text","text":"`), `"}]`))
		}
		return err
	}))
	return words
}

func TestPrivateAgentsMergeAcrossANewKey(t *testing.T) {
	second := secret.Hide("another good passphrase")
	f := fork(t, func(a *agent.Agent) {
		addTurns(t, a, "user CANARY-0")
		put(t, a, "added-to.txt", "CANARY")
		OK(t, a.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: password, Workspace: true}, nil))
	})
	OK(t, f.b.UnlockPrivate(t.Context(), password, nil))
	addTurns(t, f.b, "user CANARY-1")
	addTurns(t, f.a, "user CANARY-2")
	put(t, f.a, "poem.txt", strings.Replace(poem, "one", "CANARY", 1))
	OK(t, f.b.ChangeWraps(t.Context(), agent.WrapChange{Passphrase: second}, nil))
	put(t, f.b, "poem.txt", strings.Replace(poem, "five", "FIVE", 1))
	SQL(t, f.b.Path(), `UPDATE adf_files SET content = CAST(content || 'more' AS BLOB) WHERE path = 'added-to.txt';
		INSERT INTO adf_loop (role, content_json, created_at) VALUES ('user', '[{"type":"text","text":" plain"}]', 3e12)`)
	f.b.LockPrivate()
	live(t, f.b, func(work *adf.Work) error {
		return work.AddReceived(&adf.Mail{ID: "m", From: "x", Content: "CANARY-3", Status: "unread", At: 1})
	})
	_, err := copies.Merge(f.here.Me(), f.a.Path(), f.b.Path(), plainly)
	Fails(t, err, fault.Locked, "b.adf is private")
	_, err = copies.Merge(f.here.Me(), f.a.Path(), f.b.Path(), copies.Options{Passphrase: secret.Hide("a wrong one")})
	Fails(t, err, fault.Locked, "not the passphrase")

	f.mergeBothWays(copies.Options{Passphrase: password, OtherPassphrase: second})
	if got := turnsOf(t, f.a); !slices.Equal(got, []string{"CANARY-0", "CANARY-1", "CANARY-2", "unverified plain"}) ||
		OnDisk(f.a.Path(), []byte("CANARY")) {
		t.Errorf("got %q, or something is in the clear", got)
	}
	f.requireFile("poem.txt", "CANARY\ntwo\nthree\nfour\nFIVE\n")
	if file := Must(f.a.WorkFile("added-to.txt")); string(file.Content) != "CANARY" || string(file.Appended) != "more" {
		t.Errorf("got %+v", file)
	}
	Fails(t, f.a.UnlockPrivate(t.Context(), password, nil), fault.Locked, "passphrase")
	f.secondOpinion()
}

func TestACopyThatWasMadePrivateMakesTheMergePrivate(t *testing.T) {
	f := fork(t)
	addTurns(t, f.a, "user CANARY-ours")
	put(t, f.a, "poem.txt", "CANARY")
	OK(t, f.b.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: password, Workspace: true}, nil))
	addTurns(t, f.b, "user CANARY-theirs")
	f.mergeBothWays(copies.Options{Passphrase: password})
	OK(t, f.a.UnlockPrivate(t.Context(), password, nil))
	if got := turnsOf(t, f.a); len(got) != 2 || got[0] != "CANARY-ours" || OnDisk(f.a.Path(), []byte("CANARY")) {
		t.Errorf("got %q, or something is in the clear", got)
	}
	f.requireFile("poem.txt", "CANARY")
}

func TestAMergeKeepsTheLinkAndTheMode(t *testing.T) {
	f := fork(t)
	set(t, f.b, "theirs", "sk-theirs")
	link := filepath.Join(t.TempDir(), "my agent #2 100%?.adf")
	if err := os.Symlink(f.a.Path(), link); err != nil {
		t.Skip(err)
	}
	OK(t, os.Chmod(f.a.Path(), 0o640))
	before := Must(os.Stat(link))
	Must(copies.Merge(f.here.Me(), link, f.b.Path(), plainly))
	if after := Must(os.Stat(link)); !os.SameFile(before, after) || after.Mode() != before.Mode() ||
		Must(os.Lstat(link)).Mode()&os.ModeSymlink == 0 {
		t.Error("the file was replaced")
	}
	if beside := Must(filepath.Glob(f.a.Path() + "-*")); beside != nil {
		t.Errorf("it left %q", beside)
	}
}

func TestASharedCopyTakesNoPastAlong(t *testing.T) {
	f := fork(t, func(a *agent.Agent) { addTurns(t, a, "user hello") })
	OK(t, f.a.ClearConversation())
	shared := Must(f.a.Share(filepath.Join(t.TempDir(), "shared.adf"), agent.ShareOptions{Password: password}))
	const count = `SELECT count(*) FROM sqlite_schema WHERE name IN ('keyward_versions', 'keyward_removed')`
	if got := fmt.Sprint(Query(t, f.a.Path(), count), Query(t, shared, count)); got != "20" {
		t.Errorf("got %s", got)
	}
}

// endsAfter is a context that ends once it has been asked so many times.
type endsAfter struct {
	context.Context
	left int
}

func (c *endsAfter) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestAMergeThatIsStoppedAnywhereChangesNothing(t *testing.T) {
	f := fork(t)
	set(t, f.b, "theirs", "sk-theirs")
	addTurns(t, f.b, "user hello")
	before := Must(os.ReadFile(f.a.Path()))
	for asked := 0; ; asked++ {
		_, err := copies.MergeContext(&endsAfter{t.Context(), asked}, f.here.Me(), f.a.Path(), f.b.Path(), plainly)
		if err == nil && asked > 0 {
			break
		}
		if !fault.Is(err, fault.Stopped) || !slices.Equal(before, Must(os.ReadFile(f.a.Path()))) {
			t.Fatalf("stopped at %d, it gave %v or changed the file", asked, err)
		}
	}
	f.requireQuery(wordsInOrder, "hello")
}
