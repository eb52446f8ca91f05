package app

import (
	"context"
	"path"
	"path/filepath"

	"github.com/wailsapp/wails/v2/pkg/runtime"

	"keyward/backend/agent"
	"keyward/backend/setup"
)

// SetupService is the Setup tab's instructions, files, tools and filters.
type SetupService struct {
	*core
	agents  *openAgents
	unsaved *unsavedWork
}

func (s *SetupService) build(path string, change func(*agent.Agent) (setup.Outcome, error)) (setup.Outcome, error) {
	defer s.announceChange()
	return withAgent(s.agents, path, change)
}

// ReadDocument gives a file as text, or the instructions for an empty name.
func (s *SetupService) ReadDocument(path, file string) (setup.Document, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) (setup.Document, error) { return setup.Read(shown, file) })
}

// SaveDraft stores what was typed.
func (s *SetupService) SaveDraft(path string, draft setup.Draft, agreed []string) (setup.Outcome, error) {
	return s.build(path, func(shown *agent.Agent) (setup.Outcome, error) { return setup.Save(shown, draft, agreed) })
}

// ChooseSources asks for files, or for one folder.
func (s *SetupService) ChooseSources(folder bool) ([]string, error) {
	return choose(s.window, func(ctx context.Context) ([]string, error) {
		if !folder {
			return runtime.OpenMultipleFilesDialog(ctx, runtime.OpenDialogOptions{Title: "Choose files to add"})
		}
		chosen, err := runtime.OpenDirectoryDialog(ctx, runtime.OpenDialogOptions{Title: "Choose a folder to add"})
		if chosen == "" {
			return nil, err
		}
		return []string{chosen}, err
	})
}

// Added is how an addition ended, and what it passed over.
type Added struct {
	Outcome setup.Outcome `json:"outcome"`
	Files   int           `json:"files"`
	LeftOut []string      `json:"left_out"`
}

// AddFiles puts each source into the agent under its own name.
func (s *SetupService) AddFiles(path string, sources, agreed []string) (Added, error) {
	defer s.announceChange()
	return withAgent(s.agents, path, func(shown *agent.Agent) (Added, error) {
		var gathering setup.Gathering
		for _, source := range sources {
			if err := gathering.Add(source, filepath.Base(source)); err != nil {
				return Added{}, err
			}
		}
		outcome, err := setup.Put(shown, gathering.Files, true, agreed)
		return Added{outcome, len(gathering.Files), gathering.LeftOut}, err
	})
}

// ExportFile asks where a file should go, writes it, and returns that path.
func (s *SetupService) ExportFile(agentPath, file string) (string, error) {
	chooser := ChoosersService{s.window}
	target, err := chooser.chooseNewFile("Save the file", fileStem(path.Base(file)), nil)
	if target == "" || err != nil {
		return "", err
	}
	return withAgent(s.agents, agentPath, func(shown *agent.Agent) (string, error) { return target, setup.Export(shown, file, target) })
}

// RenameFile never replaces another.
func (s *SetupService) RenameFile(path, from, to string, agreed []string) (setup.Outcome, error) {
	return s.build(path, func(shown *agent.Agent) (setup.Outcome, error) { return setup.Rename(shown, from, to, agreed) })
}

// RemoveFile deletes one for good.
func (s *SetupService) RemoveFile(path, file string, agreed []string) (setup.Outcome, error) {
	return s.build(path, func(shown *agent.Agent) (setup.Outcome, error) { return setup.Remove(shown, file, agreed) })
}

// ProtectFile sets what the agent may do to one without asking.
func (s *SetupService) ProtectFile(path, file, protection string) (setup.Outcome, error) {
	return s.build(path, func(shown *agent.Agent) (setup.Outcome, error) { return setup.Protect(shown, file, protection) })
}

// ListTools gives every tool, on or off.
func (s *SetupService) ListTools(path string) ([]setup.Tool, error) {
	return withAgent(s.agents, path, setup.Tools)
}

// SetTool turns one on or off, or sets its restriction.
func (s *SetupService) SetTool(path, name string, wanted setup.ToolChange) (setup.Outcome, error) {
	return s.build(path, func(shown *agent.Agent) (setup.Outcome, error) { return setup.SetTools(shown, []string{name}, wanted) })
}

// ListFilters gives them in the order in which they run.
func (s *SetupService) ListFilters(path string) ([]setup.Filter, error) {
	return withAgent(s.agents, path, setup.Filters)
}

// AddFilter puts one last at its point.
func (s *SetupService) AddFilter(path, point, lambda string, agreed []string) (setup.Outcome, error) {
	return s.build(path, func(shown *agent.Agent) (setup.Outcome, error) { return setup.AddFilter(shown, point, lambda, agreed) })
}

// RemoveFilter keeps its file.
func (s *SetupService) RemoveFilter(path, point, lambda string) (setup.Outcome, error) {
	return s.build(path, func(shown *agent.Agent) (setup.Outcome, error) { return setup.RemoveFilter(shown, point, lambda) })
}
