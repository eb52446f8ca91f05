package app

import (
	"sync/atomic"

	"keyward/backend/agent"
	"keyward/backend/identity"
	"keyward/backend/setup"
)

// unsavedEvent has the page quit, or ask first if there are drafts.
const unsavedEvent = "unsaved"

// unsavedWork is what has been typed into an editor and not saved.
type unsavedWork struct {
	drafts setup.Drafts
	asking atomic.Bool
}

// holdsBack leaves an attempt to quit to the page, where a draft may still be on its way here.
// A second one, while the page has not answered, goes through: the page may be stuck.
func (u *unsavedWork) holdsBack(window *Window) bool {
	if !u.drafts.Begun() || u.asking.Swap(true) {
		return false
	}
	window.Emit(unsavedEvent)
	return true
}

// AnswerQuit is the page's answer to that.
func (s *SetupService) AnswerQuit(quit bool) {
	if s.unsaved.asking.Store(quit); quit {
		s.window.Quit()
	}
}

// Editing is a document, and the draft of it that an earlier editor left, if any.
type Editing struct {
	Document setup.Document `json:"document"`
	Draft    *setup.Draft   `json:"draft,omitempty"`
}

// BeginEditing opens a document for an editor.
func (s *SetupService) BeginEditing(path, file string) (Editing, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) (editing Editing, err error) {
		if editing.Document, err = setup.Read(shown, file); err == nil {
			editing.Draft, err = s.unsaved.drafts.Begin(shown, editing.Document.Path)
		}
		return editing, err
	})
}

// KeepDraft holds what was typed, in case its editor is taken away.
func (s *SetupService) KeepDraft(did string, draft setup.Draft) error {
	return guardErr(func() error { return s.unsaved.drafts.Keep(identity.DID(did), draft) })
}

// DropDraft forgets it.
func (s *SetupService) DropDraft(did, file string) { s.unsaved.drafts.Drop(identity.DID(did), file) }

// ListDrafts names those of all agents.
func (s *SetupService) ListDrafts() ([]setup.Unsaved, error) {
	return guard(func() ([]setup.Unsaved, error) { return s.unsaved.drafts.List(), nil })
}
