//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"keyward/backend/receipt"
	"keyward/backend/workspace"
	. "keyward/internal/bench/floor"
)

func benchWorkspace(w *workshop) {
	const files, marked = 100_000, 100
	project := w.path("project")
	Check(exec.Command("git", "init", "--quiet", project).Run())
	Check(os.WriteFile(filepath.Join(project, ".gitignore"), []byte("*.o\n*.log\n/build/\nnode_modules/\n**/generated/*.go\n"), 0o600))
	// The files are pieces of real code, of 4 KiB on average.
	goRoot := strings.TrimSpace(string(Must(exec.Command("go", "env", "GOROOT").Output())))
	code := Must(os.ReadFile(filepath.Join(goRoot, "src/net/http/server.go")))
	for i := range files {
		folder := filepath.Join(project, fmt.Sprintf("part%d/package%d", i/2000, i/20))
		from := i * 7919 % (len(code) - 8192)
		content := bytes.Clone(code[from : from+i*31%8192])
		if i%(files/marked) == 0 {
			content = append(content, "\nfunc renewLease(id int) {}\n"...)
		}
		Check(os.MkdirAll(folder, 0o700))
		Check(os.WriteFile(filepath.Join(folder, fmt.Sprintf("file%d.go", i)), content, 0o600))
	}
	source := w.newAgent().Source()
	Must(workspace.Grant(source, receipt.Workspace{Kind: receipt.Sandboxed, Folder: project, Shell: true}))

	for _, pattern := range []string{`renewLease`, `(?i)func \w*lease\(id`} {
		ours := just(func() {
			session := workspace.NewSession(source)
			Check(session.Use(context.Background(), workspace.Search, func(ctx context.Context, opened workspace.Workspace) error {
				require(len(Must(opened.Search(ctx, workspace.Query{Pattern: pattern})).Found) == marked, "find the marked files")
				return nil
			}))
			Check(session.Close())
		})
		ripgrep := just(func() {
			found := Must(exec.Command("rg", "--no-config", "--line-number", pattern, project).Output())
			require(bytes.Count(found, []byte("\n")) == marked, "find the marked files with ripgrep")
		})
		compare("Search 100,000 files for `"+pattern+"`", 7, ours, ripgrep, "for ripgrep", 2)
	}
}
