package confine

import (
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/fault"
)

func TestEachComputerGetsItsCure(t *testing.T) {
	const noNamespace = "bwrap: No permissions to create new namespace, " +
		"likely because the kernel does not allow non-privileged user namespaces."
	for here, cure := range map[computer]string{
		{}: "user.max_user_namespaces", {wsl1: true}: "wsl --set-version", {appArmor: true}: "bwrap-userns-restrict",
		{container: true}: "seccomp=unconfined", {container: true, appArmor: true}: "seccomp=unconfined",
	} {
		if hint := fault.From(diagnose(noNamespace, here)).Hint; !strings.Contains(hint, cure) {
			t.Errorf("%+v: %s", here, hint)
		}
	}
}

// With one more import, Go would start the libraries first, and every sandbox would wait for them.
func TestTheFirstProcessImportsOnlySyscall(t *testing.T) {
	files, _ := filepath.Glob("internal/first/*.go")
	if len(files) == 0 {
		t.Skip("the source is not here")
	}
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil || len(file.Imports) != 1 || file.Imports[0].Path.Value != `"syscall"` {
			t.Errorf("%s imports more than syscall (%v)", name, err)
		}
	}
}
