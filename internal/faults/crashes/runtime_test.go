package crashes

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/identity"
	"keyward/backend/network/mesh"
	"keyward/backend/profile"
	"keyward/backend/runner"
	"keyward/backend/setup"
	"keyward/backend/timers"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

const (
	answer      = "It is noted."
	addToTally  = `{"path": "tally", "mode": "append", "content": "x"}`
	earlierTurn = "Turn number 1."
)

func running(use func(*runner.Runner) error) func(stage) error {
	return onAgent(func(_ stage, a *agent.Agent) error {
		r := runner.Of(a.Source())
		defer r.Close()
		return use(r)
	})
}

// callThenAnswer is a model that uses one tool in each turn.
func callThenAnswer(tool, arguments string) func(model.Request) model.Turn {
	return func(request model.Request) model.Turn {
		if last := request.Last(); len(last.Results) > 0 {
			return model.Say(answer)
		}
		return model.Use(tool, arguments)
	}
}

func useModel(t *testing.T, s stage, address string) {
	OK(t, runner.ChooseModel(s.person().Open(t, s.file("a")), runner.Provider{ID: "p", Type: "openai-compatible", BaseURL: address}, "m"))
	OK(t, s.person().Open(t, s.file("a")).SetMode("auto"))
}

// prepareToRun gives the agent a history, a cap, and a model that refuses a conversation if a real provider would.
func prepareToRun(t *testing.T, s stage) {
	prepareOne(t, s)
	AddTurns(t, s.file("a"), 2)
	useModel(t, s, model.New(t, callThenAnswer("fs_write", addToTally)).URL())
	a := s.person().Open(t, s.file("a"))
	OK(t, a.SetCaps(0, 10_000_000))
	Must(setup.Put(a, []setup.Incoming{{Path: "tally"}}, false, nil))
}

func say(words string) func(stage) error {
	return running(func(r *runner.Runner) error {
		outcome, err := r.Chat(context.Background(), words, func(runner.Event) {})
		if err == nil && outcome.Text != answer {
			return fmt.Errorf("the turn ended with %+v", outcome)
		}
		return err
	})
}

// requireUsableHistory counts its entries by kind. No call is said to have worked that did not, and none has run unrecorded.
func requireUsableHistory(t *testing.T, s stage) map[string]int {
	kinds, worked := map[string]int{}, 0
	OK(t, running(func(r *runner.Runner) error {
		entries := Must(r.Conversation()).Entries
		if entries[0].Text != earlierTurn || entries[len(entries)-1].Text != answer {
			t.Fatalf("the history is %+v", entries)
		}
		for _, entry := range entries {
			if kinds[entry.Kind]++; entry.Result != "" && !entry.Failed {
				worked++
			}
		}
		return nil
	})(s))
	if ran := len(Must(s.person().Open(t, s.file("a")).File("tally"))); ran < worked || ran > kinds["tool"] || kinds["unreadable"] > 0 {
		t.Fatalf("the tool ran %d times, and the history has %v, with %d calls that worked", ran, kinds, worked)
	}
	return kinds
}

func chat(name, words string) operation {
	return operation{
		name: name, files: one, prepare: prepareToRun, run: say(words), everyday: true, inSteps: true, kills: slowKills,
		finished: func(t *testing.T, s stage) {
			before := requireUsableHistory(t, s)
			OK(t, say("And once more.")(s))
			if after := requireUsableHistory(t, s); after["tool"] != before["tool"]+1 {
				t.Fatalf("the next turn took the history from %v to %v", before, after)
			}
		},
	}
}

func inAnHour() time.Time { return time.Now().Add(time.Hour) }

func firing(name string, timer timers.Typed, check func(*testing.T, stage)) operation {
	return operation{
		name: name, files: one, everyday: true, inSteps: true, kills: slowKills,
		prepare: func(t *testing.T, s stage) {
			prepareToRun(t, s)
			s.person().AddFile(t, s.file("a"), "job.js", "export async function main() { await adf.fs_write("+addToTally+") }", true)
			Must(timers.Add(s.person().Open(t, s.file("a")).Source(), timer, time.Now()))
		},
		run: running(func(r *runner.Runner) error {
			ctx := context.Background()
			round, err := r.DoDue(ctx, runner.Shift{Now: inAnHour, Life: ctx, Emit: func(runner.Event) {}})
			return cmp.Or(err, round.Failure, round.CodeFailure)
		}),
		finished: func(t *testing.T, s stage) {
			OK(t, running(func(r *runner.Runner) error {
				if next := Must(r.NextDue(inAnHour())); !next.IsZero() {
					return fmt.Errorf("something is still due, at %v", next)
				}
				return nil
			})(s))
			check(t, s)
		},
	}
}

func requireWokenOnce(t *testing.T, s stage) {
	if kinds := requireUsableHistory(t, s); kinds["wake"] != 1 || kinds["tool"] != 1 {
		t.Fatalf("the history has %v", kinds)
	}
}

func requireCodeNotRepeated(t *testing.T, s stage) {
	if tally := Must(s.person().Open(t, s.file("a")).File("tally")); len(tally) > 1 {
		t.Fatalf("the code ran %d times", len(tally))
	}
}

// someAgent stands for one of which only the profile's records matter.
func someAgent() identity.DID { return Phrase(newPhrase).Owner().DID() }

func spending() operation {
	day := time.Date(2026, time.March, 3, 12, 0, 0, 0, time.UTC)
	spend := func(s stage) error {
		return s.person().Spend(someAgent(), day, func(spent int) (int, error) { return spent + 100, nil })
	}
	return operation{
		name: "spending", run: spend, prepare: func(t *testing.T, s stage) { OK(t, spend(s)) },
		shows: func(_ *testing.T, s stage) string { return fmt.Sprint(Must(s.person().Spending(someAgent(), day))) },
	}
}

// recordUse adds the line that takes the record over its limit of 1 MiB, so that it is also written anew.
func recordUse() operation {
	record := func(s stage, name string, size, times int) error {
		use := profile.SecretUse{Name: name, Purpose: "exec", Destination: strings.Repeat("x", size)}
		return s.person().RecordSecretUses(someAgent(), slices.Repeat([]profile.SecretUse{use}, times))
	}
	return operation{
		name: "use record", kills: fewKills, run: func(s stage) error { return record(s, "newest", 50_000, 1) },
		prepare: func(t *testing.T, s stage) {
			OK(t, cmp.Or(record(s, "oldest", 1, 1), record(s, "frequent", 10_000, 100)))
		},
		shows: func(_ *testing.T, s stage) string {
			names := map[string]bool{}
			for _, use := range Must(s.person().SecretUses(someAgent())) {
				names[use.Name] = true
			}
			return fmt.Sprint(names)
		},
	}
}

// recordRefusal does the same to the list of refused hosts.
func recordRefusal() operation {
	record := func(s stage, host string, size int) error {
		return s.person().RecordRefusal(someAgent(), profile.Refusal{Origin: "https://" + host, Program: strings.Repeat("x", size)})
	}
	return operation{
		name: "refusal record", kills: fewKills, run: func(s stage) error { return record(s, "newest.example.net", 50_000) },
		prepare: func(t *testing.T, s stage) {
			OK(t, record(s, "oldest.example.net", 1))
			for range 100 {
				OK(t, record(s, "frequent.example.net", 10_000))
			}
		},
		shows: func(_ *testing.T, s stage) string {
			origins := map[string]bool{}
			for _, refusal := range Must(s.person().Refusals(someAgent())) {
				origins[refusal.Origin] = true
			}
			return fmt.Sprint(origins)
		},
	}
}

func markMail() operation {
	op := edit("inbox mark", func(_ stage, a *agent.Agent) error {
		mailbox := mesh.Of(a.Source())
		defer mailbox.Rest()
		return mailbox.Mark("archived", "m1", "m2", "m3")
	}, nil)
	op.prepare = func(t *testing.T, s stage) {
		prepareOne(t, s)
		SQL(t, s.file("a"), `INSERT INTO adf_inbox (id, "from", content, received_at)
			SELECT value, 'a friend', 'hello', key FROM json_each('["m1", "m2", "m3"]')`)
	}
	return op
}

func clearHistory() operation {
	op := edit("history clear", func(_ stage, a *agent.Agent) error { return a.ClearConversation() }, nil)
	op.prepare = func(t *testing.T, s stage) {
		prepareOne(t, s)
		AddTurns(t, s.file("a"), 200)
		OK(t, onAgent(permit(agent.ToolGrant, "fs_write"))(s))
	}
	return op
}

// runTimeWrites are those of an agent at work, and to what that leaves behind.
func runTimeWrites() []operation {
	return rarely(
		chat("chat, taken up again", "Note it."),
		chat("chat, then other words", fmt.Sprint("Note ", os.Getpid())), // the second run is in another process
		firing("timer wakes", timers.Typed{In: "1m", Note: "look"}, requireWokenOnce),
		firing("timer runs code", timers.Typed{In: "1m", Code: "job.js:main"}, requireCodeNotRepeated).killed(fewKills),
		spending(),
		recordUse(),
		markMail(),
		clearHistory(),
	)
}
