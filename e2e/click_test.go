//go:build e2e

package e2e

import "fmt"

// aim makes the next click count only if it lands on the element, which what loads meanwhile may have moved.
// One that lands on a disabled control sends no event at all.
const aim = `const wanted = arguments[0];
	window.aim?.abort();
	const aim = (window.aim = new AbortController());
	aim.failed = () => aim.missed ?? wanted.isConnected;
	for (const type of ['mousedown', 'click']) {
		window.addEventListener(type, (event) => {
			if (wanted.isConnected && !wanted.contains(event.target)) {
				aim.missed = true;
				event.preventDefault();
				event.stopImmediatePropagation();
			} else if (type === 'click') {
				aim.missed = false;
				aim.abort();
			}
		}, { capture: true, signal: aim.signal });
	}`

// Click clicks the button, tab, list row, menu item or choice that has name as
// its label or as one whole line of its text.
func (w *Window) Click(name string) {
	w.t.Helper()
	w.with("control", name, func(e element) error {
		if err := w.driver.execute(aim, nil, e); err != nil {
			return err
		}
		err, missed := w.driver.post(e.path()+"/click", map[string]any{}, nil), false
		_ = w.driver.execute(`window.aim.abort(); return window.aim.failed()`, &missed) // a click may close the window
		if err != nil {
			// The driver does not scroll to a control of which an edge shows.
			_ = w.driver.execute(`arguments[0].scrollIntoView({block: 'nearest'})`, nil, e)
		} else if missed {
			return fmt.Errorf("%q keeps moving away from the click", name)
		}
		return err
	})
}
