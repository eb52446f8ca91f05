package relay

import (
	"encoding/json"

	"keyward/backend/fault"
	"keyward/backend/workspace"
)

// The routes inside the tunnel. A call is posted to /folders/NUMBER/NAME, and its body stays open: closing it asks the relay to stop.
const (
	offerRoute    = "/offer"
	verdictsRoute = "/verdicts"

	listCall   = "list"
	readCall   = "read"
	searchCall = "search"
	changeCall = "change"
	execCall   = "exec"
	screenCall = "screen"
)

const (
	maxShares = 64
	// maxCalls are under way at once, on one connection.
	maxCalls = 8
	// maxCall bounds a call, and each line of its reply. It has room for the largest file, as JSON.
	maxCall = 3 * workspace.MaxFile
)

// offer is all that a relay shares.
type offer struct {
	ID      string          `json:"id"`
	Folders []offeredFolder `json:"folders"`
}

type offeredFolder struct {
	// Agent is a handle or a DID.
	Agent string         `json:"agent"`
	Info  workspace.Info `json:"info"`
}

type execRequest struct {
	workspace.Command
	// Merged sends both outputs as one, which keeps their order.
	Merged bool `json:"merged,omitempty"`
}

// replyLine is a piece of a command's output or, with a Result, the end of any call.
type replyLine struct {
	Stdout  []byte          `json:"stdout,omitempty"`
	Stderr  []byte          `json:"stderr,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Failure *failure        `json:"failure,omitempty"`
}

// failure has no cure, since that would be a step to take on the other computer.
type failure struct {
	Kind    fault.Kind `json:"kind"`
	Code    fault.Code `json:"code,omitempty"`
	Message string     `json:"message"`
	Hint    string     `json:"hint,omitempty"`
}

func failureOf(err error) *failure {
	if err == nil {
		return nil
	}
	described := fault.From(err)
	return &failure{described.Kind, described.Code, described.Message, described.Hint}
}

func (f *failure) err() error {
	if f == nil {
		return nil
	}
	return fault.New(f.Kind, "%s", f.Message).WithCode(f.Code).WithHint("%s", f.Hint)
}
