package runner

import (
	"context"
	"strings"

	"keyward/backend/internal/custody"
	"keyward/backend/receipt"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/tools"
	"keyward/backend/workspace"
)

// equip gives a run the tools that are not built in.
func (r *run) equip(ctx context.Context, state *custody.State) {
	r.addServers(ctx, state)
	r.addWorkspace(state)
	r.addScreen(state)
	r.addMedia(state)
}

// addWorkspace opens nothing yet. The session is closed when the agent is let go.
func (r *run) addWorkspace(state *custody.State) {
	if r.box.Workspace != nil {
		return
	}
	r.mu.Lock()
	if r.workspace == nil {
		r.workspace = r.NewWorkspace()
	}
	r.box.Workspace = r.workspace
	r.mu.Unlock()
	r.box.Tools = append(r.box.Tools, tools.OfWorkspace(state.Seat().Workspace)...)
	r.box.Stream = func(tool string, caller gate.Caller, piece string) {
		r.emit(Event{Kind: OutputEvent, Tool: tool, Caller: caller, Text: piece})
	}
	r.box.Tell = func(note workspace.Note) { r.emit(Event{Kind: NoticeEvent, Text: note.Text, Cure: note.Cure}) }
}

// NewWorkspace opens nothing yet. Its caller closes it.
func (r *Runner) NewWorkspace() *workspace.Session {
	return &workspace.Session{Agent: r.Agent.Agent, Hidden: r.HiddenFiles, Relay: r.Relay}
}

func (r *Runner) closeWorkspace() {
	r.mu.Lock()
	session := r.workspace
	r.workspace = nil
	r.mu.Unlock()
	if session != nil {
		_ = session.Close() // each change was whole when it returned
	}
}

// describeWorkspace goes by the grants alone, so that it changes only when they do.
func describeWorkspace(state *custody.State) string {
	var sentences []string
	say := func(applies bool, sentence string) {
		if applies {
			sentences = append(sentences, sentence)
		}
	}
	w, grants := state.Seat().Workspace, state.Grants()
	if w.Kind == "" {
		return ""
	}
	confined := w.Shell && (w.Kind == receipt.Sandboxed || w.Kind == receipt.Managed)
	say(w.Kind != receipt.Client, "It is the folder "+w.Folder+".")
	say(w.Kind == receipt.Client,
		"It is a folder on your owner's computer, there only while that is connected, and it may allow less than your tools do.")
	say(true, "The workspace_ tools work in it. The fs_ tools do not: they are for your own files.")
	say(w.ReadOnly, "It is read-only.")
	say(true, "Agent files and .env files are hidden.")
	say(!w.ReadOnly, "Git's hooks and config, and editors' and shells' settings, are not yours to change.")
	say(state.Seat().HasNativeShell(), "Your shell has no sandbox and gets no secret. It runs as your owner, so keep to the folder.")
	say(confined, "Your shell runs in a sandbox that has this folder and the system's programs. "+
		"Its /tmp and ~ are emptied after each command.")
	if names := workspace.Placeholders(state); confined && len(names) > 0 {
		say(true, "These variables hold placeholders, which become the secrets on the way to their tied hosts: "+
			strings.Join(names, ", ")+".")
	}
	say(confined && len(grants.Connections) > 0, "It may reach "+strings.Join(grants.Connections, ", ")+".")
	say(confined, "Any host that your owner has not allowed is refused.")
	return strings.Join(sentences, " ")
}
