package crashes

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/attest"
	"keyward/backend/identity"
	"keyward/backend/runner"
	"keyward/backend/runner/gate"
	"keyward/backend/setup"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

// toolKills is for a turn that differs from the others in one commit.
const toolKills = 20

// A job leaves a sign once its start-up is over, for awaitSign.
func (s stage) sign() string { return filepath.Join(string(s), "sign") }

func (s stage) leaveSign() {
	_ = os.WriteFile(s.sign(), nil, 0o600)
	time.Sleep(3 * time.Millisecond) // or a quick commit is over before the sign is seen
}

func awaitSign(t *testing.T, tr *trial) {
	await(t, "it never came to its writes", func() bool { return errorOf(os.Stat(tr.stage.sign())) == nil })
}

// ask queries a copy of an agent, which mends nothing in the original.
func (s stage) ask(t *testing.T, name, query string) string {
	folder := Must(os.MkdirTemp("", ""))
	defer func() { _ = os.RemoveAll(folder) }()
	return Query(t, (&trial{stage: s, scratch: folder}).copyOf(t, name), query)
}

func rowsOf(query string) func(*testing.T, stage) string {
	return func(t *testing.T, s stage) string { return s.ask(t, "a", query) }
}

func conversationOf(t *testing.T, s stage) (entries []runner.Entry) {
	OK(t, running(func(r *runner.Runner) error {
		conversation, err := r.Conversation()
		entries = conversation.Entries
		return err
	})(s))
	return entries
}

// toolUse is a turn in which the model calls one tool, and the owner agrees to all that is asked.
type toolUse struct {
	tool, arguments string
	// method is set if the model calls it from code, as it must.
	method  bool
	prepare func(*testing.T, stage)
	// effect reads all that the call changes.
	effect func(*testing.T, stage) string
}

func (u toolUse) call() model.Turn {
	if u.method {
		return model.Use("sys_code", fmt.Sprintf(`{"code": %q}`, "await adf."+u.tool+"("+u.arguments+")"))
	}
	return model.Use(u.tool, u.arguments)
}

// script repeats an earlier call only after it has looked, and found no effect.
func (u toolUse) script(tookEffect func() bool) func(model.Request) model.Turn {
	return func(request model.Request) model.Turn {
		results := request.Last().Results
		called := slices.ContainsFunc(request.Messages, func(message model.Message) bool { return len(message.Calls) > 0 })
		if len(results) > 0 && !strings.Contains(results[0].Content, "interrupted") || called && tookEffect() {
			return model.Say(answer)
		}
		return u.call()
	}
}

func (u toolUse) takeTurn(s stage) error {
	return running(func(r *runner.Runner) error {
		outcome, err := r.Chat(context.Background(), "Do it.", func(event runner.Event) {
			switch {
			case event.Kind == runner.CallEvent && event.Tool == u.tool:
				s.leaveSign()
			case event.Kind == runner.QuestionEvent && event.Question.MayGrant:
				_ = r.Board.Answer(event.Question.ID, gate.Always)
			case event.Kind == runner.QuestionEvent:
				_ = r.Board.Answer(event.Question.ID, gate.Once)
			}
		})
		if err == nil && outcome.Text != answer {
			return fmt.Errorf("the turn ended with %+v", outcome)
		}
		return err
	})(s)
}

// operation requires the effect to be whole, and the history to have the call before it and the result only after it.
func (u toolUse) operation() operation {
	var without string
	return operation{
		name: "tool " + u.tool, files: one, run: u.takeTurn, slowStart: awaitSign, everyday: true, inSteps: true, kills: toolKills,
		prepare: func(t *testing.T, s stage) {
			prepareOne(t, s)
			useModel(t, s, model.New(t, u.script(func() bool { return u.effect(t, s) != without })).URL())
			if !u.method && !strings.HasPrefix(u.tool, "media_") {
				Must(setup.SetTools(s.person().Open(t, s.file("a")), []string{u.tool}, setup.ToolChange{On: new(true)}))
			}
			if u.prepare != nil {
				u.prepare(t, s)
			}
			without = u.effect(t, s)
		},
		shows: func(t *testing.T, s stage) string {
			effect, called, worked := u.effect(t, s), false, false
			entries := conversationOf(t, s)
			for _, entry := range entries {
				if entry.Failed {
					t.Fatalf("the call failed: %s", entry.Result)
				}
				called, worked = called || entry.Kind == "tool", worked || entry.Result != ""
			}
			if happened := effect != without; happened && !called || worked && !happened {
				t.Fatalf("the effect went from %s to %s, and the history is %+v", without, effect, entries)
			}
			return effect
		},
		finished: func(t *testing.T, s stage) {
			if u.effect(t, s) == without {
				t.Fatal("the call has had no effect")
			}
		},
	}
}

func withRows(statements string) func(*testing.T, stage) {
	return func(t *testing.T, s stage) { SQL(t, s.file("a"), statements) }
}

func createChild() operation {
	op := toolUse{
		tool:      "sys_create_adf",
		arguments: `{"name": "b", "secrets": ["key", "large"], "files": [{"parent_path": "notes/1", "child_path": "brief"}]}`,
		prepare:   func(t *testing.T, s stage) { OK(t, onAgent(putFiles)(s)) },
		effect: func(t *testing.T, s stage) string {
			if errorOf(os.Stat(s.file("b"))) != nil {
				return "no child"
			}
			return s.ask(t, "b", `SELECT content FROM adf_files WHERE path = 'brief'`)
		},
	}.operation()
	op.files = []string{"a", "b"}
	return op
}

func sendToNeighbour() operation {
	op := toolUse{
		tool: "msg_send", arguments: `{"recipient": "b", "content": "hello"}`,
		prepare: func(t *testing.T, s stage) {
			createUsual(t, s.person(), s.file("b"))
			Must(s.fleet().Track(s.agents()))
		},
		effect: func(t *testing.T, s stage) string {
			received := s.ask(t, "b", `SELECT count(*) FROM adf_inbox`)
			sent := s.ask(t, "a", `SELECT count(*) FROM adf_outbox`)
			delivered := s.ask(t, "a", `SELECT count(*) FROM adf_outbox WHERE status = 'delivered'`)
			if received > sent || received < delivered {
				t.Fatalf("%s messages were sent, %s marked as delivered, and %s received", sent, delivered, received)
			}
			return received
		},
	}.operation()
	op.files = []string{"a", "b"}
	return op
}

func replaceSecret() operation {
	op := toolUse{
		tool: "set_identity", method: true, arguments: `{purpose: "key", value: "sk-two"}`,
		effect: func(t *testing.T, s stage) string { return Readable(s.person().Open(t, s.file("a")))["key"] },
	}.operation().scrubbing("key")
	op.before.secrets, op.after.secrets = usualSecrets("key", anyValue), usualSecrets("key", anyValue)
	return op
}

func keepCertificate() operation {
	return toolUse{
		tool: "attestation_add", method: true, arguments: `{attestation: JSON.parse((await adf.fs_read({path: "reference"})).content)}`,
		prepare: func(t *testing.T, s stage) {
			statement := attest.Statement{Subject: s.person().Open(t, s.file("a")).DID(), Role: "colleague"}
			reference := Must(attest.IssuePeer(identity.NewSigningKey(), statement, time.Now()))
			s.person().AddFile(t, s.file("a"), "reference", reference.JSON(), false)
		},
		effect: rowsOf(`SELECT count(*) || (SELECT count(*) FROM adf_logs WHERE event = 'certificate_added') FROM adf_attestations`),
	}.operation()
}

func allowMedia(choice runner.MediaChoice) func(*testing.T, stage) {
	return func(t *testing.T, s stage) {
		a := s.person().Open(t, s.file("a"))
		Must(setup.Put(a, []setup.Incoming{{Path: "talk.wav", Content: model.WAV(1)}}, false, nil))
		choice.Model, choice.Provider.ID = "m", "p"
		Must(runner.SetMedia(a, choice))
	}
}

const madeMedia = `SELECT coalesce(group_concat(path || hex(content)), '') FROM adf_files WHERE path LIKE 'media/%'`

// imitateVoice requires a record of the owner's answer beside its grant, and one of the sending before any result.
func imitateVoice() operation {
	return toolUse{
		tool: "media_speak", arguments: `{"text": "Hi", "sample": "talk.wav", "sample_text": "Hello"}`,
		prepare: allowMedia(runner.MediaChoice{Kind: "speech", Samples: true}),
		effect: func(t *testing.T, s stage) string {
			logged := func(condition string) bool {
				return s.ask(t, "a", `SELECT count(*) FROM adf_logs WHERE `+condition) != "0"
			}
			granted := len(Must(s.person().Open(t, s.file("a")).Source().Read()).Grants().Samples) > 0
			agreed := logged(`message LIKE 'Allowed the ` + agent.SampleGrant + `%talk.wav%'`)
			sent, made := logged(`event = 'media_sent'`), s.ask(t, "a", madeMedia)
			if granted != agreed || sent && !agreed || made != "" && !sent {
				t.Fatalf("granted: %t, answer recorded: %t, sending recorded: %t, result kept: %t", granted, agreed, sent, made != "")
			}
			return made
		},
	}.operation().killed(fewKills)
}

func toolCalls() (ops []operation) {
	const (
		mail = `INSERT INTO adf_inbox (id, "from", content, received_at)
			SELECT value, 'a friend', 'hello', key FROM json_each('["m1", "m2", "m3"]')`
		inbox  = `SELECT coalesce(group_concat(id || status), '') FROM adf_inbox`
		meta   = `SELECT coalesce(max(value), '') FROM adf_meta WHERE key = 'count'`
		count  = `INSERT INTO adf_meta (key, value) VALUES ('count', '1')`
		timers = `SELECT count(*) || (SELECT count(*) FROM adf_logs WHERE event LIKE 'timer%') FROM adf_timers`
	)
	after := func(change step) func(*testing.T, stage) {
		return func(t *testing.T, s stage) { OK(t, onAgent(change)(s)) }
	}
	for _, use := range []toolUse{
		{tool: "fs_delete", arguments: `{"path": "notes/1"}`, prepare: after(putFiles), effect: rowsOf(`SELECT count(*) FROM adf_files`)},
		{tool: "sys_set_meta", arguments: `{"key": "count", "delta": 1}`, prepare: withRows(count), effect: rowsOf(meta)},
		{tool: "sys_delete_meta", arguments: `{"key": "count"}`, prepare: withRows(count), effect: rowsOf(meta)},
		{
			tool: "sys_set_timer", arguments: `{"schedule": {"type": "cron", "cron": "0 9 * * *"}, "scope": ["agent"]}`,
			effect: rowsOf(timers),
		},
		{tool: "sys_delete_timer", arguments: `{"id": 1}`, prepare: after(addTimer), effect: rowsOf(timers)},
		{tool: "msg_read", arguments: `{}`, prepare: withRows(mail), effect: rowsOf(inbox)},
		{tool: "msg_update", arguments: `{"message_ids": ["m1", "m2"], "status": "read"}`, prepare: withRows(mail), effect: rowsOf(inbox)},
		{tool: "msg_delete", arguments: `{"message_ids": ["m1", "m2"]}`, prepare: withRows(mail), effect: rowsOf(inbox)},
		{
			tool: "media_image", arguments: `{"prompt": "a key"}`, prepare: allowMedia(runner.MediaChoice{Kind: "image"}),
			effect: rowsOf(madeMedia),
		},
		{
			// This widens what it can do, and so its receipt changes with it.
			tool: "sys_update_config", arguments: `{"path": "tools.fs_read.enabled", "value": true}`, prepare: after(switchTool(false)),
			effect: func(t *testing.T, s stage) string {
				tool, _ := Must(s.person().Open(t, s.file("a")).Source().Read()).Settings().Tools.Find("fs_read")
				return fmt.Sprint(tool.Enabled, s.ask(t, "a", `SELECT count(*) FROM adf_logs WHERE event = 'config_changed'`))
			},
		},
	} {
		ops = append(ops, use.operation())
	}
	return append(ops, createChild(), sendToNeighbour(), replaceSecret(), keepCertificate(), imitateVoice())
}

// toolWrites are those of the tools that a model calls, and of the runs around them.
func toolWrites() []operation {
	return rarely(append(toolCalls(),
		compaction(), undoAndTell(), wakeByMail(), closeDuringWake(), voiceSession(), recordRefusal(), chooseAgain(), copyToServer())...)
}
