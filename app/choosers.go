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

// ChoosersService is the system's file and print dialogs. Each gives an empty answer if it is cancelled.
type ChoosersService struct{ window *Window }

func agentFiles() []runtime.FileFilter {
	return []runtime.FileFilter{{DisplayName: "Agents (*.adf)", Pattern: "*.adf;*.ADF"}}
}

func choose[T any](window *Window, ask func(context.Context) (T, error)) (T, error) {
	return guard(func() (chosen T, err error) {
		window.whenOpen(func(ctx context.Context) { chosen, err = ask(ctx) })
		return chosen, err
	})
}

// ChooseFolder asks for a folder.
func (s *ChoosersService) ChooseFolder() (string, error) {
	return choose(s.window, func(ctx context.Context) (string, error) {
		return runtime.OpenDirectoryDialog(ctx, runtime.OpenDialogOptions{Title: "Choose a folder", CanCreateDirectories: true})
	})
}

// ChooseOtherCopy asks for an agent file that exists.
func (s *ChoosersService) ChooseOtherCopy() (string, error) {
	return choose(s.window, func(ctx context.Context) (string, error) {
		return runtime.OpenFileDialog(ctx, runtime.OpenDialogOptions{Title: "Choose the other copy", Filters: agentFiles()})
	})
}

// ChooseCopyPath asks where a copy of the named agent should go.
func (s *ChoosersService) ChooseCopyPath(name string) (string, error) {
	path, err := s.chooseNewFile("Save the copy", fileStem(name)+".adf", agentFiles())
	if path != "" && !strings.EqualFold(filepath.Ext(path), ".adf") {
		path += ".adf"
	}
	return path, err
}

func (s *ChoosersService) chooseNewFile(title, name string, filters []runtime.FileFilter) (string, error) {
	return choose(s.window, func(ctx context.Context) (string, error) {
		return runtime.SaveFileDialog(ctx, runtime.SaveDialogOptions{
			Title: title, DefaultFilename: name, Filters: filters, CanCreateDirectories: true,
		})
	})
}

// SaveDocument writes a contact card or a certificate to a new file, and returns its path.
func (s *ChoosersService) SaveDocument(title, name, document string) (string, error) {
	path, err := s.chooseNewFile(title, name, nil)
	if path == "" || err != nil {
		return "", err
	}
	return path, guardErr(func() error { return agent.SaveDocument(path, document) })
}

// LoadDocument reads a contact card or a certificate from a file of the person's choice.
func (s *ChoosersService) LoadDocument(title string) (string, error) {
	return choose(s.window, func(ctx context.Context) (string, error) {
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
		return "", fault.New(fault.Refused, "%s %s", filepath.Base(path), reason).
			WithHint("Choose the file that you were sent, or paste its text.")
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
func (s *ChoosersService) PrintPage() { s.window.whenOpen(runtime.WindowPrint) }
