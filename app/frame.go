package app

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/wailsapp/wails/v2/pkg/runtime"

	"keyward/backend/agent"
	"keyward/backend/backup"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/profile"
	"keyward/internal/sample"
	"keyward/internal/text"
)

// FrameService is the sidebar and the home screen, and starts what runs behind every screen.
type FrameService struct {
	*core
	requests *openRequests
	sessions *sessions
	receiver *receiver
	waker    *waker
	watching sync.Once
	first    ahead[Overview]
}

// Overview is the sidebar and the health list.
type Overview struct {
	Agents []fleet.Entry   `json:"agents"`
	Health []fleet.Concern `json:"health"`
}

// ListAgents changes no agent, but is what tells the window of their timers.
func (s *FrameService) ListAgents() (Overview, error) { return s.first.takeOr(s.list) }

func (s *FrameService) list() (Overview, error) {
	return withProfile(s.core, func(home *profile.Profile) (Overview, error) {
		listing, err := s.reportingFleet(home, "list").List(context.Background())
		if err == nil {
			s.waker.follow(listing.Due)
		}
		backups, _ := backup.StatusOf(home, time.Now()) // its own page shows a failure
		return Overview{Agents: listing.Agents, Health: append(listing.Health(), backups.Concerns()...)}, err
	})
}

// SweepAgents does the upkeep that accepted agents are owed, and returns those that it wrote to.
func (s *FrameService) SweepAgents() ([]fleet.Updated, error) {
	return runJob(s.core, "sweep", func(ctx context.Context, agents *fleet.Fleet) ([]fleet.Updated, error) {
		listing, err := agents.Sweep(ctx)
		return listing.Updated, err
	})
}

// WatchAgents tells the page of changes on disk from now on, and takes messages if that is switched on.
func (s *FrameService) WatchAgents() error {
	return guardErr(func() error {
		home, err := s.profile()
		if err == nil {
			s.watching.Do(func() {
				go s.watch(fleet.Of(home))
				go s.backUpDaily(home)
				go s.receiver.resumeAtLaunch(home, s.announceChange)
				s.followIdleLock(&home.Vault)
			})
		}
		return err
	})
}

func (s *FrameService) watch(agents *fleet.Fleet) {
	// Listing all along would only slow a job down.
	changed := func() { s.jobs.whenIdle(s.announceChange) }
	// Watch returns only if the system has no watcher to spare.
	for agents.Watch(context.Background(), changed) != nil {
		time.Sleep(10 * time.Second)
		changed()
	}
}

// ForgetAgent takes a file that is in no tracked folder off the list.
func (s *FrameService) ForgetAgent(path string) error {
	return s.changeProfile(func(home *profile.Profile) error { return fleet.Of(home).Forget(path) })
}

// NewAgentFolder suggests where a new agent goes. The folder need not exist yet.
func (s *FrameService) NewAgentFolder() (string, error) {
	return withProfile(s.core, func(home *profile.Profile) (string, error) {
		if tracked, err := fleet.Of(home).Folders(); err == nil && len(tracked) > 0 {
			return tracked[0], nil
		}
		user, err := os.UserHomeDir()
		return filepath.Join(user, "Agents"), err
	})
}

// CreateAgent returns the new file, which is named after the agent.
func (s *FrameService) CreateAgent(folder, name string) (string, error) {
	defer s.announceChange()
	return withInstall(s.core, func(install *profile.Install) (string, error) {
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
func (s *FrameService) MakeSample() (Sample, error) {
	return withProfile(s.core, func(home *profile.Profile) (Sample, error) {
		arrival, err := sample.Make(home)
		return Sample{Path: arrival.Path, Password: arrival.Password.Reveal()}, err
	})
}

// ChooseAgents queues the chosen files as if they had been dropped on the window.
func (s *FrameService) ChooseAgents() error {
	paths, err := choose(s.window, func(ctx context.Context) ([]string, error) {
		return runtime.OpenMultipleFilesDialog(ctx, runtime.OpenDialogOptions{Title: "Open an agent", Filters: agentFiles()})
	})
	s.requests.add(paths...)
	return err
}

// TakeOpenRequests empties the queue of files to open, oldest first.
func (s *FrameService) TakeOpenRequests() []string { return s.requests.take() }
