package app

import (
	"context"

	"github.com/wailsapp/wails/v2/pkg/runtime"

	"keyward/backend/agent"
	"keyward/backend/pack"
	"keyward/backend/profile"
)

// PackagesService is an agent's packages, and their publishers in Settings.
type PackagesService struct {
	*core
	agents *openAgents
}

// ListPackages gives those in an agent.
func (s *PackagesService) ListPackages(path string) ([]pack.Installed, error) {
	return withAgent(s.agents, path, pack.List)
}

// ListPins gives the publishers that this profile has pinned.
func (s *PackagesService) ListPins() ([]profile.Pin, error) {
	return withProfile(s.core, (*profile.Profile).Pins)
}

// ChoosePackage asks for a package's file.
func (s *PackagesService) ChoosePackage() (string, error) {
	return choose(s.window, func(ctx context.Context) (string, error) {
		filters := []runtime.FileFilter{{DisplayName: "Packages (*.pfp)", Pattern: "*.pfp;*.PFP"}}
		return runtime.OpenFileDialog(ctx, runtime.OpenDialogOptions{Title: "Choose a package", Filters: filters})
	})
}

// PreviewPackage verifies a package, and says what installing it would do.
func (s *PackagesService) PreviewPackage(path, file string) (pack.Preview, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) (pack.Preview, error) {
		opened, err := pack.Open(file)
		if err != nil {
			return pack.Preview{}, err
		}
		return pack.PreviewInstall(shown, opened)
	})
}

// ReadPackageEntry gives one file of the package that was previewed under this digest.
func (s *PackagesService) ReadPackageEntry(file, digest, entry string) (string, error) {
	return guard(func() (string, error) {
		opened, err := pack.Open(file)
		if err != nil {
			return "", err
		}
		content, found := opened.Content(entry)
		if !found || opened.Summary().Digest != digest {
			return "", fileChanged(file)
		}
		return string(content), nil
	})
}

// InstallPackage does what the consent's preview showed.
func (s *PackagesService) InstallPackage(path, file string, consent pack.Consent) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error {
		opened, err := pack.Open(file)
		if err == nil {
			_, err = pack.Install(shown, opened, consent)
		}
		return err
	})
}

// PreviewPackageRemoval says which files would go.
func (s *PackagesService) PreviewPackageRemoval(path, name string) (pack.Removal, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) (pack.Removal, error) { return pack.PreviewRemove(shown, name) })
}

// RemovePackage deletes a package's files. Its pin stays.
func (s *PackagesService) RemovePackage(path, name string, consent pack.Consent) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error {
		_, err := pack.Remove(shown, name, consent)
		return err
	})
}
