package voice

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"keyward/backend/runner"
)

const (
	maxFrame = 1 << 20
	// queuedFrames may wait behind a tool call, which may wait for the owner.
	queuedFrames = 256
	// maxTraffic bounds what a session makes the daemon hold and store. A frame counts as at least leastFrame.
	maxTraffic, leastFrame = 32 << 20, 256
	maxUsage               = 100_000_000
	// A worker that does not answer a ping before the next is due counts as lost.
	pingEvery = 10 * time.Second
)

// toolName is what providers take. They refuse every later request of a history that has a call of another.
var toolName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w-]{1,128}$`) })

// frame is any that a worker sends.
type frame struct {
	Type string          `json:"type"`
	ID   json.RawMessage `json:"id"`
	// Role and Text are a transcript's, Name and Arguments a tool_call's, and Tokens a usage's.
	Role      string          `json:"role"`
	Text      string          `json:"text"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	Tokens    int             `json:"tokens"`
}

// frameOf keeps only the id of one that cannot be read.
func frameOf(data []byte) (read frame) {
	if json.Unmarshal(data, &read) != nil {
		return frame{ID: read.ID}
	}
	return read
}

// serve reads a worker's frames until its connection closes. The context is its request's, which a gateway may end.
func (s *session) serve(ctx context.Context, worker *websocket.Conn) {
	defer s.end(workerLost)
	if worker == nil {
		return
	}
	select {
	case s.connections <- worker:
	case <-s.ctx.Done():
		dismiss(worker, endingOf(context.Cause(s.ctx)))
		return
	}
	worker.SetReadLimit(maxFrame)
	go s.ping(worker)
	for {
		_, data, err := worker.Read(ctx)
		if err != nil {
			return
		}
		if s.count(len(data)); s.ctx.Err() != nil {
			continue // it reads on, so that the channel can close in good order
		}
		next := frameOf(data)
		select {
		case s.frames <- next:
		case <-s.ctx.Done():
		}
		if next.Type == "bye" {
			s.end(workerLeft)
		}
	}
}

func (s *session) count(bytes int) {
	if s.traffic.Add(int64(max(bytes, leastFrame))) > maxTraffic {
		s.end(tooMuch)
	}
}

func (s *session) ping(worker *websocket.Conn) {
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(pingEvery):
		}
		ctx, cancel := context.WithTimeout(context.Background(), pingEvery)
		err := worker.Ping(ctx)
		if cancel(); err != nil {
			s.end(workerLost)
		}
	}
}

// work takes the frames one at a time, so that the history has them in order.
func (s *session) work(worker *websocket.Conn) {
	for {
		select {
		case next := <-s.frames:
			s.answer(worker, next)
		case <-s.ctx.Done():
			for range len(s.frames) { // what was said and spent before the end still counts
				s.answer(worker, <-s.frames)
			}
			return
		}
	}
}

func (s *session) answer(worker *websocket.Conn, received frame) {
	reply, err := s.handle(received)
	if err != nil {
		s.end(err)
	}
	if reply == nil || s.isOver() {
		return
	}
	if received.ID != nil {
		reply["id"] = received.ID
	}
	if send(worker, reply, pingEvery) != nil {
		s.end(workerLost)
	}
}

// handle answers a frame that it cannot use with an error frame. An error of its own ends the session.
func (s *session) handle(f frame) (reply fields, _ error) {
	refuse := func(message string) (fields, error) { return fields{"type": "error", "message": message}, nil }
	switch f.Type {
	case "transcript":
		store := map[string]func(string) error{"user": s.talk.Heard, "assistant": s.talk.Said}[f.Role]
		switch {
		case strings.TrimSpace(f.Text) == "":
			return nil, nil
		case store == nil || runner.CheckMessage(f.Text) != nil:
			return refuse("A transcript has the role user or assistant, and a text of up to 300 KiB.")
		}
		return nil, store(f.Text)
	case "usage":
		if f.Tokens < 0 || f.Tokens > maxUsage {
			return refuse("Usage is the whole number of tokens since the last report.")
		}
		return nil, s.talk.Spend(f.Tokens)
	case "hello", "tool_call", "bye":
	default:
		return refuse("A frame is a JSON object of the type hello, transcript, usage, tool_call or bye.")
	}
	switch err := s.overdue(true); {
	case err != nil || f.Type == "bye" || s.isOver():
		return nil, err
	case f.Type == "hello":
		return s.brief()
	case !toolName().MatchString(f.Name) || f.Arguments != nil && f.Arguments[0] != '{':
		return refuse("A tool_call has a tool's name, and its arguments as an object.")
	case f.Arguments == nil:
		f.Arguments = json.RawMessage("{}")
	}
	text, failed, err := s.talk.Call(f.Name, f.Arguments)
	s.count(len(text))
	return fields{"type": "tool_result", "text": text, "failed": failed}, err
}

func (s *session) brief() (fields, error) {
	request, err := s.talk.Brief()
	tools := []fields{}
	for _, tool := range request.Tools {
		tools = append(tools, fields{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema})
	}
	return fields{"type": "hello_ack", "instructions": request.System, "tools": tools, "video": s.room.Video, "ends": s.listed.Ends}, err
}

func send(worker *websocket.Conn, frame fields, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return wsjson.Write(ctx, worker, frame)
}

// dismiss does not wait for the worker to agree.
func dismiss(worker *websocket.Conn, why ending) {
	_ = send(worker, fields{"type": "shutdown", "reason": why.reason}, time.Second)
	go func() { _ = worker.Close(websocket.StatusNormalClosure, why.reason) }()
}
