package config_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	. "keyward/internal/testkit"
)

// mayHoldTheTree are the files that work on the tree itself, and why.
var mayHoldTheTree = map[string]string{
	"backend/adf/load.go":     "parses it",
	"backend/adf/settings.go": "keeps the types that were read from it",
	"backend/agent/leaks.go":  "searches every value for a secret, in unknown settings too",
}

// takesTheTree are the calls that may be handed it whole: released signatures and a merge's helpers, which pass it on to this
// package, and the two that judge a change.
const takesTheTree = "Level RequiresSignature Admits VisibilityOf CheckReachable CheckSettings judgeSettings" +
	" settingItems reachOf runsCode"

// onlySettings are keys that no other JSON of Keyward's has.
const onlySettings = `security messaging mcp limits code_execution providers triggers compute serving adapters ws_connections locked_fields
	autostart autonomous instructions bare_prompt`

func TestOnlyThisPackagePicksAtTheTree(t *testing.T) {
	repository, checked := os.DirFS("../.."), 0
	for _, root := range []string{"app", "backend", "cmd", "desktop"} {
		OK(t, fs.WalkDir(repository, root, func(path string, _ fs.DirEntry, err error) error {
			if err == nil && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") &&
				!strings.HasPrefix(path, "backend/config/") && mayHoldTheTree[path] == "" {
				for _, place := range picks(path, Must(fs.ReadFile(repository, path))) {
					t.Errorf("%s reads or writes the config's tree. Use Settings, or add a reader to the package config.", place)
				}
				checked++
			}
			return err
		}))
	}
	const picking = `package p; func f() { tree := s.Config; s.Config.Get("a"); other.Get("security"); ` +
		`config.At(s.Config, "a"); config.Masked(s.Config) }`
	if found := picks("p.go", []byte(picking)); len(found) != 4 || checked < 100 {
		t.Errorf("the check saw %d files, and of four known picks %q", checked, found)
	}
}

func picks(path string, source []byte) (places []string) {
	positions := token.NewFileSet()
	file := Must(parser.ParseFile(positions, path, source, 0))
	among := func(names, name string) bool { return slices.Contains(strings.Fields(names), name) }
	ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
		picked := false
		switch node := node.(type) {
		case *ast.SelectorExpr:
			picked = node.Sel.Name == "Config" && !among("tls net oauth2 clientcredentials", nameOf(node.X)) &&
				!usedWhole(node, stack[len(stack)-1], among)
		case *ast.CallExpr:
			for i, argument := range node.Args {
				if literal, is := argument.(*ast.BasicLit); is {
					picked = picked ||
						(i == 0 && among("Get Set", nameOf(node.Fun)) && among(onlySettings, strings.Trim(literal.Value, `"`))) ||
						(i == 1 && (isOfConfig(node.Fun) && among("At Put", nameOf(node.Fun)) || nameOf(node.Fun) == "Setting"))
				}
			}
		}
		if picked {
			places = append(places, positions.Position(node.Pos()).String())
		}
		return true
	})
	return places
}

func usedWhole(tree *ast.SelectorExpr, parent ast.Node, among func(names, name string) bool) bool {
	switch parent := parent.(type) {
	case *ast.CallExpr:
		return parent.Fun == tree || isOfConfig(parent.Fun) || among(takesTheTree, nameOf(parent.Fun))
	case *ast.SelectorExpr:
		return among("JSON MarshalJSON Clone", parent.Sel.Name)
	case *ast.KeyValueExpr:
		return nameOf(parent.Key) == "Config"
	case *ast.AssignStmt:
		return parent.Lhs[0] == tree
	default:
		return false
	}
}

func isOfConfig(function ast.Expr) bool {
	selector, is := function.(*ast.SelectorExpr)
	return is && nameOf(selector.X) == "config"
}

func nameOf(expression ast.Expr) string {
	switch named := expression.(type) {
	case *ast.Ident:
		return named.Name
	case *ast.SelectorExpr:
		return named.Sel.Name
	default:
		return ""
	}
}
