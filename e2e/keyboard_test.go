//go:build e2e

package e2e

import (
	_ "embed"
	"strings"
)

//go:embed reach.js
var reachScript string

// farthest is the most keys that it may take to get to any control.
const farthest = 20

// A keyboard works the window with real keys alone. A step is one control that is used or filled in.
type keyboard struct {
	*Window
	steps int
}

// reach moves the focus by Tab and the arrows, which also choose a tab or a radio button.
func (k *keyboard) reach(kind, name string) {
	k.t.Helper()
	k.steps++
	var pressed []string
	for len(pressed) <= farthest {
		var key string
		k.with(kind, name, func(e element) error { return k.driver.execute(reachScript, &key, e) })
		if key == "" {
			k.t.Logf("%2d keys to %s", len(pressed), name)
			return
		}
		if len(pressed) == 0 && len(k.Texts(":focus")) == 0 && k.steps > 1 {
			k.t.Errorf("nothing had the focus on the way to %q", name)
		}
		k.Press(key)
		pressed = append(pressed, key)
	}
	k.t.Fatalf("%q was not reached by %s", name, strings.Join(pressed, " "))
}

// use presses each button in turn.
func (k *keyboard) use(names ...string) {
	k.t.Helper()
	for _, name := range names {
		k.reach("control", name)
		k.Press("Return")
	}
}

// pick chooses a tab or a radio button.
func (k *keyboard) pick(name string) {
	k.t.Helper()
	k.reach("control", name)
}

func (k *keyboard) fill(label, text string) {
	k.t.Helper()
	k.reach("field", label)
	k.run("xdotool", "type", "--", text)
	k.WaitForValue(label, text)
}

// submit presses Enter in a field, once the dialog's button can be used.
func (k *keyboard) submit(button string) {
	k.t.Helper()
	k.steps++
	k.with("control", button, func(element) error { return nil })
	k.Press("Return")
}

// within fails the test if the job takes more steps than that.
func (k *keyboard) within(steps int, job string, do func()) {
	k.t.Helper()
	before := k.steps
	do()
	if took := k.steps - before; took > steps {
		k.t.Errorf("%s takes %d steps, and took %d in the first release", job, took, steps)
	}
}
