package app

import (
	"context"
	"strings"

	"github.com/wailsapp/wails/v2/pkg/runtime"

	"keyward/backend/agent"
	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/runner"
	"keyward/backend/runner/mcpsetup"
)

// ServersService is the MCP servers in the Setup tab.
type ServersService struct {
	*core
	agents *openAgents
}

const (
	// serverJob is the name under which the page stops a test or a sign-in.
	serverJob = "mcp"
	// signInEvent carries the address of the page to sign in at, for a browser that did not open.
	signInEvent = "mcp-sign-in"
)

// ListServers gives no key.
func (s *ServersService) ListServers(path string) ([]mcpsetup.Listed, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) ([]mcpsetup.Listed, error) { return mcpsetup.List(shown.Source()) })
}

func (s *ServersService) change(path string, change func(agent.Source) (agent.Report, error)) (agent.Report, error) {
	defer s.announceChange()
	return withAgent(s.agents, path, func(shown *agent.Agent) (agent.Report, error) { return change(shown.Source()) })
}

// AddServer takes a program's command as one line.
func (s *ServersService) AddServer(path, command string, typed mcpsetup.Typed) (agent.Report, error) {
	return s.change(path, func(source agent.Source) (agent.Report, error) {
		words, variables, err := mcpsetup.SplitCommand(command)
		if err != nil {
			return agent.Report{}, err
		}
		typed.Words, typed.Variables = words, append(variables, typed.Variables...)
		return mcpsetup.Add(source, typed)
	})
}

// RemoveServer ends it too.
func (s *ServersService) RemoveServer(path, name string, withSecrets bool) (agent.Report, error) {
	return s.change(path, func(source agent.Source) (agent.Report, error) { return mcpsetup.Remove(source, name, withSecrets) })
}

// SealServer seals the keys that are left in its entry.
func (s *ServersService) SealServer(path, name string) (agent.Report, error) {
	return s.change(path, func(source agent.Source) (agent.Report, error) { return mcpsetup.Seal(source, name) })
}

// SandboxProblem says why no program can be sandboxed on this computer, and is empty if one can.
func (s *ServersService) SandboxProblem() string {
	if err := confine.Probe(context.Background()); err != nil {
		return strings.TrimSpace("The sandbox does not work here. " + fault.From(err).Hint)
	}
	return ""
}

// ServerSandbox describes the one that a program has, or would get.
func (s *ServersService) ServerSandbox(path, name string) (*mcpsetup.Sandboxed, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) (*mcpsetup.Sandboxed, error) {
		return mcpsetup.SandboxOf(shown.Source(), name)
	})
}

// ConfineServer approves the command that was shown, to run as is chosen.
func (s *ServersService) ConfineServer(path, name, command string, chosen mcpsetup.Confinement) (agent.Report, error) {
	return s.change(path, func(source agent.Source) (agent.Report, error) {
		return mcpsetup.Confine(source, name, command, chosen)
	})
}

// FindConfigs lists those of other clients on this computer.
func (s *ServersService) FindConfigs() []mcpsetup.Found { return mcpsetup.Find() }

// ChooseConfig asks for another client's config.
func (s *ServersService) ChooseConfig() (string, error) {
	return choose(s.window, func(ctx context.Context) (string, error) {
		return runtime.OpenFileDialog(ctx, runtime.OpenDialogOptions{Title: "Choose a config with MCP servers", ShowHiddenFiles: true})
	})
}

// PreviewImport changes nothing, and gives no key.
func (s *ServersService) PreviewImport(path, file string) (mcpsetup.Result, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) (mcpsetup.Result, error) {
		read, err := mcpsetup.ReadConfig(file)
		if err != nil {
			return mcpsetup.Result{}, err
		}
		return read.Preview(shown.Source(), mcpsetup.Choices{})
	})
}

// ImportServers adds those that were chosen in the preview.
func (s *ServersService) ImportServers(path, file string, choices mcpsetup.Choices) (agent.Report, error) {
	return s.change(path, func(source agent.Source) (agent.Report, error) {
		read, err := mcpsetup.ReadConfig(file)
		if err != nil {
			return agent.Report{}, err
		}
		imported, err := read.ImportInto(source, choices)
		return imported.Report, err
	})
}

// reach does slow work with a server without holding the agent, which other screens go on using.
func (s *ServersService) reach(path string, work func(context.Context, *runner.Runner) error) error {
	ctx, finish := s.jobs.start(serverJob)
	defer finish()
	source, err := withAgent(s.agents, path, func(shown *agent.Agent) (agent.Source, error) { return shown.Source(), nil })
	if err != nil {
		return err
	}
	return guardErr(func() error {
		r := runner.Of(source)
		defer r.Close()
		return work(ctx, r)
	})
}

// TestServer lists its tools.
func (s *ServersService) TestServer(path, name string) (tested runner.TestedServer, err error) {
	err = s.reach(path, func(ctx context.Context, r *runner.Runner) (err error) {
		tested, err = r.TestServer(ctx, name)
		return err
	})
	return tested, err
}

// SignIn opens the browser, and returns once the owner has signed in there.
func (s *ServersService) SignIn(path, name, clientID string) error {
	defer s.announceChange()
	return s.reach(path, func(ctx context.Context, r *runner.Runner) error {
		return r.SignIn(ctx, name, clientID, func(address string) {
			s.window.Emit(signInEvent, address)
			go func() { _ = openInBrowser(address) }() // the page shows the address, to copy
		})
	})
}
