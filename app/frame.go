package app

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/profile"
	"keyward/internal/sample"
	"keyward/internal/text"
)

// Overview is the sidebar and the health list.
type Overview struct {
	Agents []fleet.Entry   `json:"agents"`
	Health []fleet.Concern `json:"health"`
}

// ListAgents changes no agent.
func (a *App) ListAgents() (Overview, error) {
	return withProfile(a, func(home *profile.Profile) (Overview, error) {
		listing, err := a.reportingFleet(home, "list").List(context.Background())
		return Overview{Agents: listing.Agents, Health: listing.Health()}, err
	})
}

// SweepAgents does the upkeep that accepted agents are owed, and returns those that it wrote to.
func (a *App) SweepAgents() ([]fleet.Updated, error) {
	return runJob(a, "sweep", func(ctx context.Context, agents *fleet.Fleet) ([]fleet.Updated, error) {
		listing, err := agents.Sweep(ctx)
		return listing.Updated, err
	})
}

// WatchAgents tells the page of changes on disk from now on, and takes messages if that is switched on.
func (a *App) WatchAgents() error {
	return guardErr(func() error {
		home, err := a.profile()
		if err == nil {
			a.watching.Do(func() {
				go a.watch(fleet.Of(home))
				go a.resumeReceiving(home)
				go a.followIdleLock(&home.Vault, time.Tick(time.Second))
			})
		}
		return err
	})
}

func (a *App) watch(agents *fleet.Fleet) {
	changed := func() {
		// A job announces its own end; listing all along would only slow it down.
		if a.jobs.idle() {
			a.announceChange()
		}
	}
	// Watch returns only if the system has no watcher to spare.
	for agents.Watch(context.Background(), changed) != nil {
		time.Sleep(10 * time.Second)
		changed()
	}
}

// ForgetAgent takes a file that is in no tracked folder off the list.
func (a *App) ForgetAgent(path string) error {
	return a.changeProfile(func(home *profile.Profile) error { return fleet.Of(home).Forget(path) })
}

// NewAgentFolder suggests where a new agent goes. The folder need not exist yet.
func (a *App) NewAgentFolder() (string, error) {
	return withProfile(a, func(home *profile.Profile) (string, error) {
		if tracked, err := fleet.Of(home).Folders(); err == nil && len(tracked) > 0 {
			return tracked[0], nil
		}
		user, err := os.UserHomeDir()
		return filepath.Join(user, "Agents"), err
	})
}

// CreateAgent returns the new file, which is named after the agent.
func (a *App) CreateAgent(folder, name string) (string, error) {
	defer a.announceChange()
	return withInstall(a, func(install *profile.Install) (string, error) {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return "", fault.New(fault.Failed, "cannot make the folder %s", folder).WithHint("Choose another folder.")
		}
		created, err := agent.Create(install, filepath.Join(folder, fileStem(name)+".adf"), name)
		if err != nil {
			return "", err
		}
		return created.Path(), nil
	})
}

// fileStem makes a name fit for a file on any system, and keeps that file from being hidden.
func fileStem(name string) string {
	const maxBytes = 120
	stem := strings.Trim(strings.Map(func(r rune) rune {
		if text.Unsafe(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '-'
		}
		return r
	}, text.Shorten(name, maxBytes)), ". ")
	if stem == "" {
		return "Agent"
	}
	return stem
}

// Sample is a shared agent to practise on. Its password protects only made-up keys.
type Sample struct {
	Path     string `json:"path"`
	Password string `json:"password"`
}

// MakeSample writes one.
func (a *App) MakeSample() (Sample, error) {
	return withProfile(a, func(home *profile.Profile) (Sample, error) {
		arrival, err := sample.Make(home)
		return Sample{Path: arrival.Path, Password: arrival.Password.Reveal()}, err
	})
}
