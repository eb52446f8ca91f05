//go:build e2e

package e2e

import (
	_ "embed"
	"os"
)

//go:embed axe.js
var axeScript string

// checkAccessibility runs axe with all its usual rules. The test goes on after a violation, so that one run finds them all.
func (w *Window) checkAccessibility(screen string) {
	w.t.Helper()
	var loaded bool
	w.Eval(`return 'axe' in window`, &loaded)
	if !loaded {
		library, err := os.ReadFile("../frontend/node_modules/axe-core/axe.min.js")
		must(w.t, err)
		w.Eval(string(library), nil)
	}
	var violations []string
	w.Eval(axeScript, &violations)
	for _, violation := range violations {
		w.t.Errorf("axe, on %s-%s: %s", screen, w.theme, violation)
	}
}
