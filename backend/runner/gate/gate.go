// Package gate decides whether an agent's action runs, waits for the owner, or
// is refused. Every action passes Decide, whoever asks for it. Nothing here does I/O.
package gate

import (
	"slices"

	"keyward/backend/receipt"
)

// Class is what kind of thing an action does. An action without one is refused.
type Class string

// The classes.
const (
	// Read only looks at the agent's own data.
	Read Class = "read"
	// Use changes nothing by itself, but runs code, spends tokens, reads a secret or fetches a page.
	Use Class = "use"
	// Change alters the agent, or something outside it.
	Change Class = "change"
)

// Caller is who asks.
type Caller string

// The callers.
const (
	Model Caller = "model"
	Code  Caller = "code"
	// AuthorizedCode comes from a file that the owner has read and authorized.
	AuthorizedCode Caller = "authorized_code"
)

// Action is what the gate judges.
type Action struct {
	Tool   string
	Class  Class
	Caller Caller
	// Enabled and Restricted are the config's word on the tool.
	Enabled, Restricted bool
	// Protections are what it would override. Authorized code may; anyone else asks.
	Protections []string
	// Concerns are what only the owner can agree to, whoever asks.
	Concerns []string
	// InPerson is a concern that the owner may settle for the conversation. No mode, grant or flag answers it.
	InPerson string
	// Scope is the part of its tool that it uses, such as one method at one host. An answer for the conversation covers no more.
	Scope string
}

// longestScope keeps what an agent writes from swelling the receipt.
const longestScope = 300

// Grant is what an answer for the conversation allows.
func (a Action) Grant() string {
	if a.Scope == "" {
		return a.Tool
	}
	return a.Tool + " " + a.Scope
}

// Verdict is one of three answers.
type Verdict string

// The verdicts.
const (
	Run    Verdict = "run"
	Ask    Verdict = "ask"
	Refuse Verdict = "refuse"
)

// Decision is a verdict with its grounds.
type Decision struct {
	Verdict Verdict
	// Reasons are whole sentences. Code is ADF's name for a refusal.
	Reasons []string
	Code    string
	// MayGrant is set if the owner may agree for the whole conversation.
	MayGrant bool
}

func refuse(code, reason string) Decision {
	return Decision{Verdict: Refuse, Code: code, Reasons: []string{reason}}
}

// Decide applies the config, the mode and the owner's grants.
func Decide(action Action, grants receipt.Grants) Decision {
	authorized := action.Caller == AuthorizedCode
	switch {
	case !slices.Contains([]Class{Read, Use, Change}, action.Class):
		return refuse("NOT_FOUND", "There is no tool of that name.")
	case action.Restricted && action.Caller == Code:
		return refuse("REQUIRES_AUTHORIZED_CODE", "Only code that the owner has authorized may call it.")
	case !action.Enabled:
		return refuse("DISABLED", "It is switched off in the agent's settings.")
	case action.Class != Read && (grants.Mode == receipt.ReadOnly || !slices.Contains(receipt.Modes(), grants.Mode)):
		return refuse("READ_ONLY", "The agent is in read-only mode.")
	}
	reasons := slices.Clone(action.Concerns)
	if !authorized {
		reasons = append(reasons, action.Protections...)
	}
	if action.Restricted && !authorized {
		reasons = append(reasons, "This tool is restricted, so it asks every time.")
	}
	if action.InPerson != "" {
		return Decision{Verdict: Ask, MayGrant: len(reasons) == 0, Reasons: append(reasons, action.InPerson)}
	}
	if len(reasons) > 0 {
		return Decision{Verdict: Ask, Reasons: reasons}
	}
	granted := slices.Contains(grants.Tools, action.Tool) || slices.Contains(grants.Tools, action.Grant())
	mayGrant := len(action.Scope) <= longestScope
	switch {
	case action.Class == Read || grants.Mode == receipt.Auto || granted:
		return Decision{Verdict: Run}
	case grants.Mode == receipt.Default:
		return Decision{Verdict: Ask, MayGrant: mayGrant, Reasons: []string{"In this mode the agent asks before anything but reading."}}
	case action.Class == Change:
		return Decision{Verdict: Ask, MayGrant: mayGrant, Reasons: []string{"In this mode the agent asks before it changes anything."}}
	default:
		return Decision{Verdict: Run}
	}
}
