package source

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"keyward/internal/testkit"
)

// Compiled reads some packages of the module in a folder, and all that they import, as the compiler gives them to a program.
func Compiled(t testing.TB, tree string, packages ...string) types.Importer {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}")
	list.Args, list.Dir, list.Stderr = append(list.Args, packages...), tree, t.Output()
	listed, err := list.Output()
	testkit.OK(t, err)
	files := map[string]string{}
	for line := range strings.Lines(string(listed)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })
}
