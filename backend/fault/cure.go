package fault

import "strings"

// Cure is a step that mends a failure. Each front end offers it in its own way, or leaves it out.
type Cure struct {
	// Goal is what the step does, worded to follow "To", as in "see the names".
	Goal string `json:"goal"`
	// Action names the step by the command that takes it, such as "secret list", or by a flag of the command that failed.
	Action string `json:"action"`
	// Arguments follow the action on a command line.
	Arguments string `json:"arguments,omitempty"`
	// Next is a further step, or another way.
	Next *Cure `json:"next,omitempty"`
}

// WithCure adds a step, after any that the error has.
func (e *Error) WithCure(goal, action string, arguments ...string) *Error {
	e.Cure = e.Cure.then(&Cure{Goal: goal, Action: action, Arguments: strings.Join(arguments, " ")})
	return e
}

// then copies the steps, since From lets errors share them.
func (c *Cure) then(last *Cure) *Cure {
	if c == nil {
		return last
	}
	copied := *c
	copied.Next = c.Next.then(last)
	return &copied
}
