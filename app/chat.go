package app

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/runner"
	"keyward/backend/runner/gate"
	"keyward/internal/text"
)

// ChatService is the Chat tab.
type ChatService struct {
	*core
	agents   *openAgents
	sessions *sessions
}

// turnEvent carries a Turn that is running.
const turnEvent = "turn"

var (
	errAnswering = fault.New(fault.Failed, "the agent is still answering").WithHint("Wait for it, or stop it.")
	turnVersions atomic.Int64
)

// Turn is the latest run in the window. It lives here and not in the page, so that it survives a change of screen.
type Turn struct {
	Path string `json:"path"`
	// Version orders the copies, which reach the page by two routes.
	Version int64 `json:"version"`
	Running bool  `json:"running"`
	// Words are the owner's, and empty if something else began the turn.
	Words string `json:"words"`
	// Entries follow the history while it runs, and are part of it afterwards.
	Entries   []runner.Entry  `json:"entries"`
	Questions []gate.Question `json:"questions"`
	Notices   []string        `json:"notices"`
	Wait      *Wait           `json:"wait"`
	// Output is the end of what the running command has written.
	Output  string   `json:"output"`
	Stopped bool     `json:"stopped"`
	Failure *Failure `json:"failure"`
}

// Wait is why a running turn shows nothing new.
type Wait struct {
	Text string `json:"text"`
	// Until is in milliseconds since 1970, and 0 if it is not known.
	Until int64 `json:"until"`
}

// Chat is all that the Chat tab shows.
type Chat struct {
	Overview runner.Overview     `json:"overview"`
	History  runner.Conversation `json:"history"`
	Turn     Turn                `json:"turn"`
}

// snapshot copies the turn. The caller holds mu.
func (s *session) snapshot() Turn {
	turn := s.turn
	turn.Version = turnVersions.Add(1)
	turn.Entries = append([]runner.Entry{}, turn.Entries...)
	turn.Notices = append([]string{}, turn.Notices...)
	turn.Questions = append([]gate.Question{}, s.runner.Board.Waiting()...)
	for i, question := range turn.Questions {
		turn.Questions[i].Reasons = append([]string{}, question.Reasons...)
	}
	return turn
}

func (s *session) running() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turn.Running
}

// ReadChat gives the conversation, and the turn that is under way or has just ended.
func (c *ChatService) ReadChat(path string) (Chat, error) {
	return withSession(c.sessions, path, func(s *session) (chat Chat, err error) {
		if chat.Overview, err = s.runner.Overview(); err != nil {
			return chat, err
		}
		s.history.Lock()
		defer s.history.Unlock()
		s.mu.Lock()
		chat.History, chat.Turn = s.before, s.snapshot()
		s.mu.Unlock()
		if !chat.Turn.Running {
			chat.History, err = s.runner.Conversation()
		}
		return chat, err
	})
}

// BrowseChat gives a page from anywhere in the conversation.
func (c *ChatService) BrowseChat(path, search string, before int64) (runner.Conversation, error) {
	return withSession(c.sessions, path, func(s *session) (runner.Conversation, error) { return s.runner.Browse(search, before) })
}

// SendChat starts a turn, and does not wait for it.
func (c *ChatService) SendChat(path, words string) error {
	if err := runner.CheckMessage(words); err != nil {
		return err
	}
	_, err := withSession(c.sessions, path, func(s *session) (<-chan struct{}, error) {
		return c.startTurn(s, path, runner.Entry{Kind: "owner", Text: words},
			func(ctx context.Context, emit func(runner.Event)) (runner.Outcome, error) {
				return s.runner.Chat(ctx, words, emit)
			})
	})
	return err
}

type turnFunc func(ctx context.Context, emit func(runner.Event)) (runner.Outcome, error)

// startTurn shows a run in the chat, from the entry that begins it.
func (c *ChatService) startTurn(s *session, path string, first runner.Entry, run turnFunc) (done <-chan struct{}, _ error) {
	defer c.announceChange()
	s.history.Lock()
	defer s.history.Unlock()
	if s.running() {
		return nil, errAnswering
	}
	before, err := s.runner.Conversation()
	if err != nil {
		return nil, err
	}
	turn := Turn{Path: path, Running: true, Entries: []runner.Entry{first}}
	if first.Kind == "owner" {
		turn.Words = first.Text
	}
	if before.TakeUp(turn.Words) {
		turn.Entries = nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, stop := context.WithCancel(s.ctx)
	s.before, s.stop, s.turn = before, stop, turn
	ended := make(chan struct{})
	s.runs.Go(func() {
		defer close(ended)
		defer stop()
		c.runTurn(ctx, s, path, run)
	})
	return ended, nil
}

func (c *ChatService) runTurn(ctx context.Context, s *session, path string, run turnFunc) {
	outcome, err := guard(func() (runner.Outcome, error) { return run(ctx, func(event runner.Event) { c.follow(s, event) }) })
	s.mu.Lock()
	s.turn.Running, s.turn.Wait, s.turn.Stopped, s.turn.Failure = false, nil, outcome.Stopped, failureOf(err)
	if !outcome.Unsent || s.turn.Words == "" { // the owner's words stay in sight even if they never reached the history
		s.turn.Entries = nil
	}
	s.before, s.turn.Output = runner.Conversation{}, ""
	s.mu.Unlock()
	c.sessions.tidy(path)
	c.announceChange()
}

// follow tells the page of a run a few times a second, however fast the model writes.
func (c *ChatService) follow(s *session, event runner.Event) {
	const interval = 60 * time.Millisecond
	if event.Question != nil || event.Kind == runner.ResultEvent && event.Caller == gate.Model {
		defer c.announceChange() // a tool may have written to the file
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn.add(event); s.due {
		return
	}
	s.due = true
	time.AfterFunc(interval, func() {
		s.mu.Lock()
		turn := s.snapshot()
		s.due = false
		s.mu.Unlock()
		if turn.Running {
			c.window.Emit(turnEvent, turn)
		}
	})
}

// add leaves out the calls that code makes, as the history does.
func (t *Turn) add(event runner.Event) {
	// The history has the rest once the turn ends, and a question is never shortened.
	const maxDetail = 8 << 10
	last := &runner.Entry{}
	if len(t.Entries) > 0 {
		last = &t.Entries[len(t.Entries)-1]
	}
	if event.Kind != runner.NoticeEvent {
		t.Wait = nil
	}
	if event.Kind == runner.ResultEvent {
		t.Output = ""
	}
	switch byModel := event.Caller == gate.Model; {
	case event.Kind == runner.OutputEvent:
		t.Output += event.Text
		t.Output = strings.ToValidUTF8(t.Output[max(len(t.Output)-maxDetail, 0):], "")
	case event.Kind == runner.WakeEvent && last.Kind == "wake":
		last.Text = event.Text
	case event.Kind == runner.TextEvent && last.Kind == "agent":
		last.Text += event.Text
	case event.Kind == runner.TextEvent && event.Text != "":
		t.Entries = append(t.Entries, runner.Entry{Kind: "agent", Text: event.Text})
	case event.Kind == runner.CallEvent && byModel:
		t.Entries = append(t.Entries, runner.Entry{Kind: "tool", Tool: event.Tool, Text: text.Shorten(event.Text, maxDetail)})
	case event.Kind == runner.ResultEvent && byModel && last.Kind == "tool":
		last.Result, last.Failed, last.NotRun = text.Shorten(event.Text, maxDetail), event.Failed, event.NotRun
		last.File = event.File
		t.showOnly(event.Image)
	case event.Kind == runner.SummaryEvent:
		t.Entries = append(t.Entries, runner.Entry{Kind: "summary", Text: event.Text})
	case event.Kind == runner.WaitEvent:
		if t.Wait = (&Wait{Text: event.Text}); event.Seconds > 0 {
			t.Wait.Until = time.Now().Add(time.Duration(event.Seconds) * time.Second).UnixMilli()
		}
	case event.Kind == runner.NoticeEvent && !slices.Contains(t.Notices, event.Text):
		t.Notices = append(t.Notices, event.Text)
	}
}

// showOnly gives the last entry an image, and takes the others' away: the whole turn goes to the page many times a second.
func (t *Turn) showOnly(image string) {
	if image == "" {
		return
	}
	for i := range t.Entries {
		t.Entries[i].Image = ""
	}
	t.Entries[len(t.Entries)-1].Image = image
}

// StopChat ends the agent's turn, if it is in one.
func (c *ChatService) StopChat(path string) {
	s := c.sessions.find(path)
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop != nil {
		s.stop()
	}
}

// AnswerQuestion takes deny, once or always. Like StopChat it leaves the file alone, and so waits for nothing.
func (c *ChatService) AnswerQuestion(path, id, answer string) error {
	board := &gate.Board{} // without a session nothing waits, as an empty board will say
	if s := c.sessions.find(path); s != nil {
		board = &s.runner.Board
	}
	return board.Answer(id, gate.Answer(answer))
}

// NewConversation deletes the old one, and the grants made for it.
func (c *ChatService) NewConversation(path string) (agent.Report, error) {
	return c.agents.change(path, func(shown *agent.Agent) error {
		if s := c.sessions.find(path); s != nil {
			s.history.Lock()
			defer s.history.Unlock()
			if s.running() {
				return errAnswering
			}
			s.mu.Lock()
			s.turn = Turn{}
			s.mu.Unlock()
		}
		return shown.ClearConversation()
	})
}

// SwitchOn lets an agent run whose file says that it is off.
func (c *ChatService) SwitchOn(path string) (agent.Report, error) {
	return c.agents.setConfig(path, "state", "active")
}

// WaitingAgents are the files whose runs wait for an answer.
func (c *ChatService) WaitingAgents() []string {
	waiting := []string{}
	for path, s := range c.sessions.all() {
		if len(s.runner.Board.Waiting()) > 0 {
			waiting = append(waiting, path)
		}
	}
	slices.Sort(waiting)
	return waiting
}
