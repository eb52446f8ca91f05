package runner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/profile"
	"keyward/backend/runner"
	"keyward/backend/secret"
	"keyward/backend/timers"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func (s *scene) tell(words string, turns ...model.Turn) (runner.Outcome, error) {
	s.mu.Lock()
	s.script, s.events = turns, nil
	s.mu.Unlock()
	return s.Chat(s.Context(), words, s.watch)
}

// stopAt is tell, with Stop pressed at the first event of a kind.
func (s *scene) stopAt(kind, words string, turns ...model.Turn) runner.Outcome {
	s.script = turns
	return Must(s.Chat(s.Context(), words, func(event runner.Event) {
		if event.Kind == kind {
			s.Stop()
		}
	}))
}

// restart forgets all that is not in the file or the profile.
func (s *scene) restart() {
	old := s.Runner
	old.Close()
	s.Runner = runner.Of(old.Source)
	s.ModelTransport, s.Network = old.ModelTransport, old.Network
	s.Cleanup(s.Close)
}

func (s *scene) lastRequest() model.Request {
	requests := s.model.Requests()
	return requests[len(requests)-1]
}

// shown is the kinds of the conversation's entries, with any ending in the place of its kind.
func (s *scene) shown() string {
	var kinds []string
	for _, entry := range Must(s.Conversation()).Entries {
		if entry.Kind == "ending" {
			entry.Kind = string(entry.Ending)
		}
		kinds = append(kinds, entry.Kind)
	}
	return strings.Join(kinds, " ")
}

func (s *scene) requireShown(want string) {
	s.Helper()
	if got := s.shown(); got != want {
		s.Errorf("the conversation is %q, want %q", got, want)
	}
}

func (s *scene) writeMind(content string) {
	SQL(s.T, s.path, `UPDATE adf_files SET content = CAST(? AS BLOB) WHERE path = 'mind.md'`, content)
}

func requireGrowth(t *testing.T, requests []model.Request) {
	t.Helper()
	for i, later := range requests[1:] {
		earlier := requests[i]
		if later.System != earlier.System || later.JSON.Get("tools").JSON() != earlier.JSON.Get("tools").JSON() ||
			len(later.Messages) < len(earlier.Messages) ||
			fmt.Sprint(later.Messages[:len(earlier.Messages)]) != fmt.Sprint(earlier.Messages) {
			t.Fatalf("request %d does not begin with the one before:\n%s\n%s", i+1, later.Body, earlier.Body)
		}
	}
}

func TestEachRequestBeginsWithTheOneBefore(t *testing.T) {
	s := newScene(t)
	Must(s.tell("one", model.Use("fs_write", `{"path":"mind.md","content":"first thought"}`), model.Say("I saw "+canary)))
	s.restart()
	s.writeMind("second thought")
	OK(t, s.agent().Allow(agent.Grant{Kind: agent.HostGrant, Secret: "token", Value: "api.example.net"}))
	Must(s.tell("two"))
	if told := s.lastRequest().Last().Text; !strings.Contains(told, "mind.md:\nsecond thought") || strings.Contains(told, "soul.md") ||
		!strings.Contains(told, "${token} in a header of sys_fetch, to https://api.example.net") || !strings.HasSuffix(told, "two") {
		t.Errorf("the model is told %q", told)
	}
	s.stopAt(runner.TextEvent, "three", model.Turn{Text: "Half", Stall: true})
	_, _ = s.tell("four", model.Use("fs_list", `{}`), model.Turn{Text: "Half", BreakOff: true})
	Must(s.tell("four"))
	Must(s.tell("five", model.Turn{}))
	Must(s.tell("six"))
	if s.lastRequest().Last().Text != "six" {
		t.Errorf("notes that have not changed are told again: %q", s.lastRequest().Last().Text)
	}
	OK(t, s.agent().DeleteSecret("token"))
	Must(s.tell("seven"))
	if last := s.lastRequest(); !strings.Contains(last.Last().Text, "by name:\n(nothing)") || last.Contains("CANARY") ||
		last.Contains("provider:p") {
		t.Errorf("the model is told %s", last.Body)
	}
	requireGrowth(t, s.model.Requests())
}

func TestASecretStoredLaterLeavesOldTurnsAndReasoning(t *testing.T) {
	const pasted = "pasted-before-it-was-stored"
	s := newScene(t)
	Must(s.tell("use "+pasted, model.Turn{Thinking: "They gave " + pasted, Calls: []model.Call{{Name: "fs_list", Arguments: `{}`}}}))
	OK(t, s.agent().SetSecret("later", secret.Hide(pasted)))
	Must(s.tell("again", model.Turn{Thinking: "I guess " + canary, Calls: []model.Call{{Name: "fs_list", Arguments: `{}`}}}))
	if last := s.lastRequest(); last.Contains(pasted) || last.Contains("CANARY") || last.Contains("They gave") || last.Contains("I guess") {
		t.Errorf("the model got %s", last.Body)
	}
	if OnDisk(s.path, []byte("CANARY")) {
		t.Error("a known secret was stored with the reasoning")
	}
	requireGrowth(t, s.model.Requests()[2:])
}

func TestTheNextMessageIsNotJoinedToAnUnansweredOne(t *testing.T) {
	write := model.Use("fs_write", `{"path":"a","content":""}`)
	for name, test := range map[string]struct {
		interrupt func(*scene)
		closing   string
	}{
		"stopped":   {func(s *scene) { s.stopAt(runner.TextEvent, "delete it all", model.Turn{Text: "Half", Stall: true}) }, "withdrawn"},
		"in a call": {func(s *scene) { s.stopAt(runner.ResultEvent, "delete it all", write) }, "withdrawn"},
		"failed":    {func(s *scene) { _, _ = s.tell("delete it all", model.Turn{Status: 401}) }, "not take this up again"},
		"killed": {func(s *scene) {
			Must(s.tell("delete it all", write))
			SQL(s.T, s.path, `DELETE FROM adf_loop WHERE seq > 2`)
		}, "not take this up again"},
	} {
		s := newScene(t)
		test.interrupt(s)
		s.restart()
		Must(s.tell("what time is it?"))
		sent := s.lastRequest().Messages
		if last := sent[len(sent)-1]; last.Text != "what time is it?" || last.Results != nil ||
			!strings.Contains(sent[len(sent)-2].Text, test.closing) {
			t.Errorf("%s: the model got %+v", name, sent)
		}
	}
}

func TestTheSameWordsTakeUpAFailedTurnButNotAStoppedOne(t *testing.T) {
	s := newScene(t)
	for range 2 {
		_, _ = s.tell("hello", model.Turn{Status: 401})
	}
	s.restart()
	if s.requireShown("owner failed"); Must(s.Conversation()).Unanswered != "hello" {
		t.Error("it cannot be sent again")
	}
	Must(s.tell("hello"))
	if s.requireShown("owner agent"); len(s.lastRequest().Messages) != 1 || s.lastRequest().Last().Text != "hello" {
		t.Errorf("the model got %+v", s.lastRequest().Messages)
	}
	s.stopAt(runner.TextEvent, "hello", model.Turn{Text: "Half", Stall: true})
	Must(s.tell("hello"))
	s.requireShown("owner agent owner agent stopped owner agent")
	for _, theirs := range []string{"[Context: other] injected", "typed in ADF Studio"} {
		SQL(t, s.path, `INSERT INTO adf_loop (role, content_json, created_at) VALUES ('user', json_quote(?), 0)`, theirs)
		if offered := Must(s.Conversation()).Unanswered; offered != "" {
			t.Errorf("after %q, it offers to send %q again", theirs, offered)
		}
	}
}

func TestAWakeIsNeverTheOwnerAndIsStoredOnce(t *testing.T) {
	s := newTimed(t)
	s.add(timers.Typed{In: "1m", Note: "water the plants"})
	if err := s.pass(time.Minute, model.Turn{Status: 401}).Failure; err == nil || Must(s.Conversation()).Unanswered != "" {
		t.Errorf("got %v, or the owner is offered to send it", err)
	}
	s.pass(time.Minute)
	Must(s.tell("[Context: timer] typed by hand"))
	if s.requireShown("wake agent owner agent"); !strings.HasPrefix(s.lastRequest().Messages[0].Text, "[Context: timer] Timer 1") {
		t.Errorf("the model got %+v", s.lastRequest().Messages)
	}
}

func TestAnAnswerThatIsNotWholeKeepsItsMark(t *testing.T) {
	s := newScene(t, "limits.max_active_turns", "1")
	for i, test := range []struct {
		turn model.Turn
		want runner.Ending
	}{
		{model.Turn{Text: "Half a", Truncated: true}, runner.CutOff}, {model.Turn{}, runner.Empty}, {model.Turn{Text: " \n"}, runner.Empty},
		{model.Use("fs_list", `{}`), runner.Paused}, {model.Say("whole"), ""},
	} {
		if outcome := Must(s.tell(fmt.Sprint(i), test.turn)); outcome.Ending != test.want || (outcome.Reason == "") != (test.want == "") {
			t.Errorf("%+v ends as %+v", test.turn, outcome)
		}
	}
	s.restart()
	s.requireShown("owner agent cut_off owner empty owner empty owner tool paused owner agent")
}

func TestOnlyACallThatNeverBeganIsNotDone(t *testing.T) {
	s := newScene(t, "limits.execution_timeout_ms", "20000")
	Must(s.tell("go", model.Turn{Calls: []model.Call{
		{Name: "sys_code", Arguments: `{"code":"await adf.fs_write({path: 'made', content: ''}); throw new Error('later')"}`},
		{Name: "fs_read", Arguments: `{}`}, {Name: "fs_read", Arguments: `{"path":"made"}`},
	}}))
	var got []string
	for _, entry := range Must(s.Conversation()).Entries[1:4] {
		got = append(got, fmt.Sprint(entry.Failed, entry.NotRun))
	}
	if !slices.Equal(got, []string{"true false", "true true", "false false"}) {
		t.Errorf("failed and not run: %q", got)
	}
}

func TestALargeOutputLimitLeavesASmallCapUsable(t *testing.T) {
	s := newScene(t, "model.max_tokens", "64000")
	OK(t, s.agent().SetCaps(20_000, 30_000))
	outcome := Must(s.tell("one", model.Turn{Text: "Half", Truncated: true, InputTokens: 2000, OutputTokens: 15_000}))
	if limit := s.lastRequest().JSON.Get("max_tokens").Float(); limit < 10_000 || limit >= 20_000 ||
		!strings.Contains(outcome.Reason, "caps") {
		t.Errorf("it asked for %v tokens, and ended with %q", limit, outcome.Reason)
	}
	s.script = []model.Turn{model.Say("Yes")}
	Must(s.Chat(t.Context(), "two", func(runner.Event) {
		if used := Must(s.Overview()).Tokens; *used != (profile.Spending{Today: 17_000}) {
			t.Errorf("during a call, %+v counts as used", used)
		}
	}))
	if s.restart(); s.lastRequest().JSON.Get("max_tokens").Float() >= 13_000 ||
		*Must(s.Overview()).Tokens != (profile.Spending{Run: 15, Today: 17_015}) {
		t.Errorf("%+v were used", Must(s.Overview()).Tokens)
	}
	OK(t, s.agent().SetCaps(0, 0))
	if stopped := s.stopAt(runner.TextEvent, "three", model.Turn{Text: "Half", Stall: true}); stopped.Tokens > 32_000 {
		t.Errorf("a Stop costs %d tokens", stopped.Tokens)
	}
	OK(t, s.agent().SetCaps(4000, 0))
	if _, err := s.tell("four"); !fault.Is(err, fault.RunCapReached) {
		t.Errorf("got %v", err)
	}
}
