// Package structure holds the source to the rules in docs/architecture.md that no type can carry.
package structure

import (
	"go/ast"
	"go/types"
	"path"
	"slices"
	"strings"
	"testing"

	"keyward/internal/testkit/source"
)

// layers are from the bottom up. A folder stands for all below it, unless one of those is named too.
var layers = [][]string{
	{
		"internal", "backend/fault", "backend/jsonv", "backend/merge", "backend/dotenv", "backend/secret", "backend/confine",
		"backend/internal/durable", "backend/config", "backend/identity", "backend/envelope",
		"backend/attest", "backend/message", "backend/network/netguard",
	},
	{"backend/adf", "backend/reach", "backend/receipt", "backend/private", "backend/keystore", "backend/profile"},
	{"backend/internal/custody", "backend/internal/live", "backend/secrets", "backend/timers"},
	{
		"backend/claim", "backend/copies", "backend/deploy", "backend/agent",
		"backend/fleet", "backend/launch", "backend/pack", "backend/setup",
		"internal/sample",
	},
	{"backend/keyproxy", "backend/network", "backend/workspace"},
	{"backend/backup"},
	{"backend/runner"},
	{"backend/voice"},
	{"backend/daemon"},
	{"app", "cmd"},
	{"desktop"},
}

func layerOf(folder string) int {
	for ; folder != "."; folder = path.Dir(folder) {
		if at := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, folder) }); at >= 0 {
			return at
		}
	}
	return -1
}

func TestImportsPointDown(t *testing.T) {
	for _, file := range source.Product() {
		own := layerOf(path.Dir(file.Path))
		if own < 0 {
			t.Errorf("%s is in no layer", file.Path)
		}
		for _, imported := range file.Imports {
			if folder, ours := strings.CutPrefix(source.Literals(imported)[0], "keyward/"); ours && layerOf(folder) > own {
				t.Errorf("%s imports %s, which is above it", file.Path, folder)
			}
		}
	}
}

// onlyIn fails if a file outside some places names one of these: a method or field as ".Name", or a package's as "adf.Name".
func onlyIn(t *testing.T, places []string, names ...string) {
	t.Helper()
	unused := slices.Clone(names)
	for _, file := range source.Product() {
		for node := range ast.Preorder(file.File) {
			selector, ok := node.(*ast.SelectorExpr)
			if !ok {
				continue
			}
			for _, name := range []string{"." + selector.Sel.Name, types.ExprString(selector)} {
				// The form that can be stopped is held to the same rule.
				if name = strings.TrimSuffix(name, "Context"); !slices.Contains(names, name) {
					continue
				}
				unused = slices.DeleteFunc(unused, func(listed string) bool { return listed == name })
				if !slices.ContainsFunc(places, func(place string) bool { return strings.HasPrefix(file.Path, place) }) {
					t.Errorf("%s uses %s, which is for %s alone", file.Path, name, places[0])
				}
			}
		}
	}
	if len(unused) > 0 {
		t.Errorf("nothing uses %q any more, so this rule needs the new names", unused)
	}
}

func TestOnlySecretsOpensASecretForUse(t *testing.T) {
	onlyIn(t, []string{"backend/secrets/"}, ".SecretBytes")
	onlyIn(t, []string{"backend/secrets/", "backend/profile/"}, ".ProviderKey")
	// Nor can anything else get at a data key, or use a lock's.
	onlyIn(t, []string{"backend/internal/custody/", "backend/envelope/"}, ".UnwrapPassword", ".OpenRow", ".OpenDropped",
		"envelope.OpenLock", "envelope.ParseDescriptor")
	for _, file := range source.Product() {
		if slices.ContainsFunc(file.Calls("Unwrap"), func(arguments []ast.Expr) bool { return len(arguments) == 3 }) &&
			path.Dir(file.Path) != "backend/internal/custody" {
			t.Errorf("%s opens a slot", file.Path)
		}
	}
}

func TestOneFileOpensAgentsForWriting(t *testing.T) {
	onlyIn(t, []string{"backend/internal/custody/write.go"}, "adf.Update", "adf.Create", "adf.Export", "adf.OpenSession")
}

func TestOneFileTellsSlotsApart(t *testing.T) {
	onlyIn(t, []string{"backend/internal/custody/slots.go", "backend/envelope/"}, ".IsPassword", ".IsDaemon", ".IsUnknown", ".HasPassword")
}
