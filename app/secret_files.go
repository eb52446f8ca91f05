package app

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wailsapp/wails/v2/pkg/runtime"

	"keyward/backend/agent"
	"keyward/backend/dotenv"
	"keyward/backend/fault"
	"keyward/backend/identity"
)

// IsKeysFile tells a dropped .env or JSON file from an agent, by its name.
func (s *SecretsService) IsKeysFile(path string) bool {
	endings := strings.Split(strings.ToLower(filepath.Base(path)), ".")[1:]
	return !slices.Contains(endings, "adf") && (slices.Contains(endings, "env") || slices.Contains(endings, "json"))
}

// ChooseKeysFile asks for one. The page gets its path, and never what it holds.
func (s *SecretsService) ChooseKeysFile() (string, error) {
	return choose(s.window, func(ctx context.Context) (string, error) {
		return runtime.OpenFileDialog(ctx, runtime.OpenDialogOptions{Title: "Import a .env file", ShowHiddenFiles: true})
	})
}

func readKeysFile(source string) ([]byte, error) {
	unreadable := fault.New(fault.Failed, "%s cannot be read", filepath.Base(source)).
		WithHint("Check that it is a file, and is still there.")
	if info, err := os.Stat(source); err != nil || !info.Mode().IsRegular() {
		return nil, unreadable
	}
	file, err := os.Open(source)
	if err != nil {
		return nil, unreadable
	}
	defer file.Close()
	saved, err := io.ReadAll(io.LimitReader(file, dotenv.MaxSize+1))
	if err != nil {
		return nil, unreadable
	}
	return saved, nil
}

// PreviewImport says what the file at source would change in an agent.
func (s *SecretsService) PreviewImport(path, source string) ([]agent.Imported, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) ([]agent.Imported, error) {
		saved, err := readKeysFile(source)
		if err != nil {
			return nil, err
		}
		return shown.PlanImport(saved)
	})
}

// ImportSecrets stores those that were ticked in the preview. Only those in replace may overwrite a value.
func (s *SecretsService) ImportSecrets(path, source string, names, replace, tie []string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error {
		saved, err := readKeysFile(source)
		if err != nil {
			return err
		}
		_, err = shown.Import(saved, agent.ImportOptions{Only: names, Replace: replace, Tie: tie})
		return err
	})
}

// Exported is where the secrets went. The path is empty if the choice was cancelled.
type Exported struct {
	Path   string       `json:"path"`
	Report agent.Report `json:"report"`
}

// ExportSecrets writes them to a new file of the person's choice, without the page seeing them.
func (s *SecretsService) ExportSecrets(path, did, format string) (Exported, error) {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) + map[string]string{"dotenv": ".env", "json": ".json"}[format]
	target, err := (&ChoosersService{window: s.window}).chooseNewFile("Export the secrets", name, nil)
	if target == "" || err != nil {
		return Exported{}, err
	}
	report, err := s.export(path, identity.DID(did), format, target)
	return Exported{target, report}, err
}

// export needs the DID, since the screen goes on following the file while the chooser is open.
func (s *SecretsService) export(path string, did identity.DID, format, target string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error {
		if err := shown.RequireDID(did); err != nil {
			return err
		}
		return shown.ExportTo(format, target)
	})
}
