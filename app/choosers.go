package app

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/wailsapp/wails/v2/pkg/runtime"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/internal/text"
)

// The system's file dialogs. Each gives an empty answer if it is cancelled.

func agentFiles() []runtime.FileFilter {
	return []runtime.FileFilter{{DisplayName: "Agents (*.adf)", Pattern: "*.adf;*.ADF"}}
}

func choose[T any](a *App, ask func(context.Context) (T, error)) (T, error) {
	return guard(func() (chosen T, err error) {
		a.window.whenOpen(func(ctx context.Context) { chosen, err = ask(ctx) })
		return chosen, err
	})
}

// ChooseAgents queues the chosen files as if they had been dropped on the window.
func (a *App) ChooseAgents() error {
	paths, err := choose(a, func(ctx context.Context) ([]string, error) {
		return runtime.OpenMultipleFilesDialog(ctx, runtime.OpenDialogOptions{Title: "Open an agent", Filters: agentFiles()})
	})
	RequestOpen(a, paths...)
	return err
}

// ChooseFolder asks for a folder.
func (a *App) ChooseFolder() (string, error) {
	return choose(a, func(ctx context.Context) (string, error) {
		return runtime.OpenDirectoryDialog(ctx, runtime.OpenDialogOptions{Title: "Choose a folder", CanCreateDirectories: true})
	})
}

// ChooseCopyPath asks where a copy of the named agent should go.
func (a *App) ChooseCopyPath(name string) (string, error) {
	path, err := a.chooseNewFile("Save the copy", fileStem(name)+".adf", agentFiles())
	if path != "" && !strings.EqualFold(filepath.Ext(path), ".adf") {
		path += ".adf"
	}
	return path, err
}

func (a *App) chooseNewFile(title, name string, filters []runtime.FileFilter) (string, error) {
	return choose(a, func(ctx context.Context) (string, error) {
		return runtime.SaveFileDialog(ctx, runtime.SaveDialogOptions{Title: title, DefaultFilename: name, Filters: filters, CanCreateDirectories: true})
	})
}

// SaveDocument writes a contact card or a certificate to a new file, and returns its path.
func (a *App) SaveDocument(title, name, document string) (string, error) {
	path, err := a.chooseNewFile(title, name, nil)
	if path == "" || err != nil {
		return "", err
	}
	return path, guardErr(func() error {
		if err := agent.CheckShareTarget(path); err != nil {
			return err
		}
		if os.WriteFile(path, []byte(document+"\n"), 0o644) != nil {
			return fault.New(fault.Failed, "cannot write %s", path).WithHint("Choose a folder that you can write to.")
		}
		return nil
	})
}

// LoadDocument reads a contact card or a certificate from a file of the person's choice.
func (a *App) LoadDocument(title string) (string, error) {
	return choose(a, func(ctx context.Context) (string, error) {
		path, err := runtime.OpenFileDialog(ctx, runtime.OpenDialogOptions{Title: title})
		if path == "" || err != nil {
			return "", err
		}
		return readDocument(path)
	})
}

func readDocument(path string) (string, error) {
	const maxSize = 64 << 10
	refuse := func(reason string) (string, error) {
		return "", fault.New(fault.Refused, "%s %s", filepath.Base(path), reason).WithHint("Choose the file that you were sent, or paste its text.")
	}
	file, err := os.Open(path)
	if err != nil {
		return refuse("cannot be opened")
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return refuse("cannot be read")
	}
	if len(content) > maxSize {
		return refuse("is past the limit of 64 KiB for a card or a certificate")
	}
	document, err := text.Decode(content)
	if err != nil {
		return refuse("is not text")
	}
	return document, nil
}

// PrintPage opens the system's print dialog.
func (a *App) PrintPage() { a.window.whenOpen(runtime.WindowPrint) }
