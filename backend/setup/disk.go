package setup

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/internal/durable"
)

// The limits of one addition, which is held in memory and written as one transaction.
const (
	maxGathered     = 2000
	maxGatheredSize = 128 << 20
)

// Gathering is files from disk on their way into an agent.
type Gathering struct {
	// All also takes what a folder is not expected to bring: hidden files, keys, agents and node_modules.
	All   bool
	Files []Incoming
	// LeftOut are the paths on disk that were passed over.
	LeftOut []string
	size    int
}

// Add reads a file to a path, or a folder's files to below it. A path that is empty or ends with a slash keeps a file's own name.
func (g *Gathering) Add(source, to string) error {
	info, err := os.Stat(source)
	if err != nil {
		return unreadable(source, err)
	}
	if !info.IsDir() {
		if to == "" || to == "." || strings.HasSuffix(to, "/") || strings.HasSuffix(to, `\`) {
			to += "/" + filepath.Base(source)
		}
		return g.read(source, to)
	}
	before := len(g.Files)
	if err := g.addFolder(source, to); err != nil || len(g.Files) > before {
		return err
	}
	return fault.New(fault.Failed, "%s has no file to add", source).WithHint("Hidden files, keys, agents and links are left out.")
}

func (g *Gathering) addFolder(folder, to string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return unreadable(folder, err)
	}
	for _, entry := range entries {
		source, target := filepath.Join(folder, entry.Name()), to+"/"+entry.Name()
		switch {
		case !entry.IsDir() && !entry.Type().IsRegular(), !g.All && isUnwanted(entry.Name()): // a link could lead anywhere
			g.LeftOut = append(g.LeftOut, source)
		case entry.IsDir():
			err = g.addFolder(source, target)
		default:
			err = g.read(source, target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isUnwanted(name string) bool {
	patterns := strings.Fields(`.* *.env *.env.* *.adf *.adf-* *.adf.* *.pem *.key *.p12 *.pfx *.kdbx id_rsa id_ecdsa id_ed25519
		node_modules __pycache__ thumbs.db desktop.ini`)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, strings.ToLower(name)) // the patterns are well formed
		return matches
	})
}

func (g *Gathering) read(source, to string) error {
	file, err := os.Open(source)
	if err != nil {
		return unreadable(source, err)
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	switch g.size += len(content); {
	case err != nil:
		return unreadable(source, err)
	case len(content) > MaxFileSize:
		return tooLarge(source)
	case len(g.Files) == maxGathered || g.size > maxGatheredSize:
		return fault.New(fault.Refused, "that is past the limit of 2,000 files or 128 MiB at a time").
			WithHint("Nothing was added. Choose less.")
	}
	g.Files = append(g.Files, Incoming{to, content})
	return nil
}

func unreadable(source string, err error) error {
	return fault.New(fault.Failed, "cannot read %s: %w", source, withoutPath(err))
}

func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// Export writes a file of the agent's to disk, where there is nothing yet.
func Export(a *agent.Agent, name, target string) error {
	if err := adf.CheckFree(target); err != nil {
		return err
	}
	var file stored
	err := view(a, func(_ *custody.State, reader *adf.Reader) (err error) {
		if file, err = load(reader, name); err == nil && file.missing {
			return adf.NoFile(name)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := durable.Create(target, bytes.NewReader(file.whole())); err != nil {
		return fault.New(fault.Failed, "cannot write %s: %w", target, withoutPath(err)).WithHint("Choose a folder that you can write to.")
	}
	return nil
}
