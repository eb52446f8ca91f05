package crashes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/runner"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

// compaction has a model that answers only if its notes and the turns after them leave no gap.
func compaction() operation {
	const turns, originals = 240, `SELECT count(*) FROM adf_loop WHERE content_json LIKE '[{"type":"text","text":"Turn number%'`
	mention := regexp.MustCompile(`Turn number (\d+)\.|Turns 1 to (\d+)\.`)
	knownUpTo := func(request model.Request) (last int) {
		for _, found := range mention.FindAllStringSubmatch(request.Body, -1) {
			number := Must(strconv.Atoi(found[1] + found[2]))
			if found[1] != "" && number != last && number != last+1 { // notes that end within a turn come with its first words
				return -1
			}
			last = number
		}
		return last
	}
	script := func(request model.Request) model.Turn {
		switch last := knownUpTo(request); {
		case len(request.Body) > 200<<10:
			return model.Turn{Status: http.StatusBadRequest, Error: "This model's maximum context length is exceeded"}
		case len(request.Tools) == 0:
			return model.Say(fmt.Sprintf("Turns 1 to %d.", last))
		case last != turns:
			return model.Say("Some of it is lost.")
		}
		return model.Say(answer)
	}
	return operation{
		name: "compaction", files: one, run: say("Go on."), everyday: true, inSteps: true, kills: fewKills,
		prepare: func(t *testing.T, s stage) {
			prepareOne(t, s)
			AddTurns(t, s.file("a"), turns)
			SQL(t, s.file("a"), `UPDATE adf_loop SET content_json = replace(content_json, '."', printf('. %.*c"', 2000, 'x'))`)
			useModel(t, s, model.New(t, script).URL())
		},
		shows: func(t *testing.T, s stage) string {
			if kept := s.ask(t, "a", originals); kept != fmt.Sprint(turns) {
				t.Fatalf("%s turns are left", kept)
			}
			return fmt.Sprint(slices.ContainsFunc(conversationOf(t, s), func(entry runner.Entry) bool { return entry.Kind == "summary" }))
		},
		finished: func(t *testing.T, s stage) { OK(t, say("And once more.")(s)) },
	}
}

// undoAndTell requires that the model is told of an undo that its owner is shown as done.
func undoAndTell() operation {
	const told = `SELECT count(*) FROM adf_loop WHERE content_json LIKE '%Your owner undid%'`
	before, _ := folders()
	latest := func(s stage) (changes *workspace.Changes, err error) {
		err = inWorkspace(func(ctx context.Context, session *workspace.Session) (err error) {
			changes, err = session.LastChanges(ctx)
			return err
		})(s)
		return changes, err
	}
	return operation{
		name: "undo, and tell the model", files: one, everyday: true, inSteps: true, kills: fewKills,
		prepare: func(t *testing.T, s stage) {
			prepareOne(t, s)
			OK(t, onAgent(grantFolder)(s))
			for name, content := range before {
				OK(t, os.MkdirAll(filepath.Dir(filepath.Join(s.work(), name)), 0o700))
				OK(t, os.WriteFile(filepath.Join(s.work(), name), []byte(content), 0o666)) // the mode that a reset gives it
			}
			OK(t, inWorkspace(takeTurn)(s))
		},
		run: func(s stage) error {
			changes, err := latest(s)
			if err != nil || changes.Undone {
				return err
			}
			return running(func(r *runner.Runner) error {
				s.leaveSign()
				return errorOf(r.UndoChanges(context.Background(), changes.ID))
			})(s)
		},
		slowStart: awaitSign,
		finished: func(t *testing.T, s stage) {
			if found := contentOf(s.work()); !maps.Equal(found, before) {
				t.Fatalf("after an undo the folder holds %.40q", found)
			}
			if s.ask(t, "a", told) == "0" {
				t.Fatal("the changes are undone, and the model was not told")
			}
		},
	}
}

// closingTransport stands for a program that is closed while the model thinks.
type closingTransport struct{ closeProgram func() }

func (c closingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	c.closeProgram()
	<-request.Context().Done()
	return nil, request.Context().Err()
}

// closeDuringWake queues a wake for mail, as an unlock does, leaves it by closing, and takes it up at the next start.
func closeDuringWake() operation {
	shift := func(closes bool) func(stage) error {
		return running(func(r *runner.Runner) error {
			life, end := context.WithCancel(context.Background())
			defer end()
			if closes {
				r.ModelTransport = closingTransport{end}
			}
			round, err := r.DoDue(life, runner.Shift{Now: inAnHour, Life: life, Emit: func(runner.Event) {}})
			return cmp.Or(err, round.Failure)
		})
	}
	queueOnce := running(func(r *runner.Runner) error {
		conversation, err := r.Conversation()
		if next, _ := r.NextDue(inAnHour()); err != nil || !next.IsZero() || strings.Contains(fmt.Sprint(conversation), "New messages") {
			return err
		}
		return r.QueueMail(time.Now())
	})
	return operation{
		name: "wake, closed and taken up", files: one, everyday: true, inSteps: true, kills: fewKills,
		prepare: func(t *testing.T, s stage) {
			prepareToRun(t, s)
			SQL(t, s.file("a"), `INSERT INTO adf_inbox (id, "from", content, received_at) VALUES ('m1', 'a friend', 'hello', 1)`)
		},
		run: func(s stage) error {
			return cmp.Or(queueOnce(s), shift(true)(s), shift(false)(s), outwaitBackoff(s))
		},
		finished: requireWokenOnce,
	}
}

// outwaitBackoff does what is still owed a day later, since each attempt puts off the next.
func outwaitBackoff(s stage) error {
	return running(func(r *runner.Runner) error {
		ctx, tomorrow := context.Background(), func() time.Time { return time.Now().Add(24 * time.Hour) }
		if next, err := r.NextDue(tomorrow()); err != nil || next.IsZero() {
			return err
		}
		round, err := r.DoDue(ctx, runner.Shift{Now: tomorrow, Life: ctx, Emit: func(runner.Event) {}})
		return cmp.Or(err, round.Failure)
	})(s)
}

// chooseAgain picks a provider that was deleted. It is the agent's first, and then no longer a deleted one.
func chooseAgain() operation {
	choice := runner.Provider{ID: "p", Type: "openai-compatible", BaseURL: "https://models.example.net/v1"}
	op := edit("provider use, once deleted", func(_ stage, a *agent.Agent) error { return runner.ChooseModel(a, choice, "m") }, nil,
		func(s stage, _ *agent.Agent) error {
			return cmp.Or(runner.PutProvider(s.person().Me(), choice, NoPassword), s.person().Me().RemoveProvider(choice.ID))
		})
	op.finished = func(t *testing.T, s stage) {
		if former := s.person().Me().FormerProviders; len(former) > 0 {
			t.Fatalf("%v still counts as deleted", former)
		}
	}
	return op.killed(fewKills)
}
