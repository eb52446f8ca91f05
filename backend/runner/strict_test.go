package runner_test

import (
	"slices"
	"strings"
	"testing"

	"keyward/internal/testkit/model"
)

func TestAWholeConversationPassesEachStrictProvider(t *testing.T) {
	both := model.Turn{Calls: []model.Call{{Name: "fs_list", Arguments: `{}`},
		{Name: "fs_write", Arguments: `{"path":"mind.md","content":"my own"}`}}}
	for _, maker := range model.Makers() {
		t.Run(maker.Name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			s.useStandIn(maker, saySummary)
			answers := func(words string) {
				t.Helper()
				outcome, err := s.tell(words, both, both, model.Say("answer"))
				if err != nil || outcome.Text != "answer" || len(s.lastRequest().Last().Results) != 2 {
					t.Fatalf("%.20q got %+v and %v, with the refusals %q", words, outcome, err, s.model.Refusals())
				}
			}
			answers("first")
			s.writeMind("the owner's edit")
			s.restart()
			answers("second")
			if !s.lastRequest().Contains("the owner's edit") {
				t.Error("the model was not told of mind.md")
			}
			// OpenAI's newest models refuse a temperature, which is learned by asking.
			if refused := slices.DeleteFunc(s.model.Refusals(), func(why string) bool {
				return strings.Contains(why, "temperature")
			}); len(refused) > 0 {
				t.Errorf("a conversation that only grew was refused: %q", refused)
			}
			requireGrowth(t, s.model.Requests())
			if thoughts := s.lastRequest().Thoughts; thoughts == 0 &&
				slices.Contains([]string{"anthropic", "openai", "gemini", "deepseek"}, maker.Name) {
				t.Error("none of its reasoning came back")
			}

			s.configure("instructions", `"Be terse."`, "tools.fs_read.enabled", "false")
			answers("third " + strings.Repeat("padding ", 5000))
			s.model.SetWindow(s.lastRequest().Tokens + 200)
			if maker == model.AsOllama { // it never says that a prompt is too long
				s.addTalk(40, 10_000)
				s.model.SetWindow(0)
			}
			answers("fourth " + strings.Repeat("padding ", 500))
			s.restart()
			answers("fifth")
			last := s.lastRequest()
			if !last.Contains("SUMMARY") || last.Contains("third padding") || !strings.Contains(s.shown(), "summary") {
				t.Errorf("it was not summarised: %s", s.shown())
			}
		})
	}
}
