package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"keyward/backend/fault"
	"keyward/backend/receipt"
)

// Question is an action that waits for the owner. Its text comes from the agent, and is shown only as text.
type Question struct {
	ID     string `json:"id"`
	Tool   string `json:"tool"`
	Caller Caller `json:"caller"`
	// Arguments are whole, as indented JSON or as a command line.
	Arguments string   `json:"arguments"`
	Reasons   []string `json:"reasons"`
	// Diff is the change to a file that is asked for, whole and unified.
	Diff string `json:"diff,omitempty"`
	// MayGrant is set if Always is an answer. That allows the whole tool, or only Scope if there is one.
	MayGrant bool      `json:"may_grant"`
	Scope    string    `json:"scope,omitempty"`
	Expires  time.Time `json:"expires" ts_type:"string"`
	// InPerson is set if only someone who has read it may answer.
	InPerson bool `json:"in_person,omitempty"`
	// Sample is set if it asks whether the owner may use a voice sample. Always then lasts for that content and host, until withdrawn.
	Sample *receipt.Sample `json:"voice_sample,omitempty"`
}

// Grant is what the answer Always allows.
func (q Question) Grant() string { return Action{Tool: q.Tool, Scope: q.Scope}.Grant() }

// Answer is the owner's.
type Answer string

// The answers. Always lasts for the conversation, or for a command until it is withdrawn.
const (
	Deny   Answer = "deny"
	Once   Answer = "once"
	Always Answer = "always"
)

// Board holds the questions that wait. Its zero value is ready, and it is safe for concurrent use.
type Board struct {
	// Patience is how long a question waits: five minutes if zero.
	Patience time.Duration

	mu      sync.Mutex
	waiting []*posted
}

type posted struct {
	Question
	answer chan Answer
}

// Ask posts a question, tells show of it, and waits. No answer in time is a no.
func (b *Board) Ask(ctx context.Context, question Question, show func(Question)) Answer {
	question.ID, question.Expires = rand.Text(), time.Now().Add(cmp.Or(b.Patience, 5*time.Minute))
	ctx, cancel := context.WithDeadline(ctx, question.Expires)
	defer cancel()
	entry := &posted{question, make(chan Answer, 1)}
	b.mu.Lock()
	b.waiting = append(b.waiting, entry)
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.waiting = slices.DeleteFunc(b.waiting, func(other *posted) bool { return other == entry })
	}()
	show(question)
	select {
	case answer := <-entry.answer:
		if ctx.Err() == nil {
			return answer
		}
	case <-ctx.Done():
	}
	return Deny
}

// Waiting lists the questions, oldest first.
func (b *Board) Waiting() []Question {
	b.mu.Lock()
	defer b.mu.Unlock()
	questions := []Question{}
	for _, entry := range b.waiting {
		questions = append(questions, entry.Question)
	}
	return questions
}

// Answer settles a question. Only the first answer counts.
func (b *Board) Answer(id string, answer Answer) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	at := slices.IndexFunc(b.waiting, func(entry *posted) bool { return entry.ID == id })
	switch {
	case at < 0:
		return fault.New(fault.Failed, "that question is no longer waiting").WithCode(fault.NotFound).
			WithHint("It was answered, or it ran out and counted as a no.")
	case answer != Deny && answer != Once && (answer != Always || !b.waiting[at].MayGrant):
		return fault.New(fault.Usage, "the answer is deny or once; always only where the question offers it")
	}
	b.waiting[at].answer <- answer
	b.waiting = slices.Delete(b.waiting, at, at+1)
	return nil
}
