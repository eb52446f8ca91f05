//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/fleet"
	"keyward/internal/testkit"
)

const watchFrames = `window.longestGap = 0;
	let last = performance.now();
	const frame = () => {
		window.longestGap = Math.max(window.longestGap, performance.now() - last);
		last = performance.now();
		requestAnimationFrame(frame);
	};
	requestAnimationFrame(frame)`

const scrollThrough = `const box = document.querySelector(arguments[0]);
	return (async () => {
		for (let step = 0; step <= 60; step++) {
			box.scrollTop = (box.scrollHeight * step) / 60;
			await new Promise(requestAnimationFrame);
		}
	})()`

// A collection is filled to a size, and opened. Then use scrolls and searches it.
type collection struct {
	what         string
	usual, large int
	fill         func(b *testing.B, me resident, size int)
	open         func(w *Window)
	use          func(w *Window)
}

// BenchmarkLargeCollections prints the longest wait for a frame, beside that for a collection of a usual size.
func BenchmarkLargeCollections(b *testing.B) {
	for _, c := range []collection{{
		"agents", 100, 10_000,
		func(b *testing.B, me resident, size int) {
			for i := range size {
				must(b, os.Chtimes(me.Create(b, me.file(fmt.Sprint("Agent ", i))).Path(), time.Time{}, time.Now().Add(-time.Hour)))
			}
			testkit.Must(fleet.Of(me.Profile).Sweep(b.Context()))
		},
		func(w *Window) { w.WaitForText("Agent 1") },
		func(w *Window) {
			w.Eval(scrollThrough, nil, ".virtual-list")
			w.Type("Search", "agent 77")
			w.WaitForText("Agent 77")
		},
	}, {
		"secrets", 100, 5000,
		func(b *testing.B, me resident, size int) {
			var file []byte
			for i := range size {
				file = fmt.Appendf(file, "KEY_%d=value-%d\n", i, i)
			}
			testkit.Must(me.Create(b, me.file("Scout")).Import(file, agent.ImportOptions{}))
		},
		func(w *Window) { w.Clicks("Scout", "Secrets"); w.WaitForText("KEY_1") },
		func(w *Window) {
			w.Eval(scrollThrough, nil, ".tab-panel")
			w.Type("Find a secret", "key_77")
			w.WaitForText("KEY_77")
		},
	}, {
		"turns", 200, 100_000,
		func(b *testing.B, me resident, size int) {
			testkit.AddTurns(b, me.Create(b, me.file("Scout")).Path(), size)
		},
		func(w *Window) { w.Clicks("Scout", "Chat"); w.WaitForText("Turn number") },
		func(w *Window) {
			w.Eval(scrollThrough, nil, ".chat-log")
			w.Click("Search…")
			w.Type("Words to find", "r 77.")
			w.WaitForText("Show what surrounds it")
		},
	}} {
		usual, large := c.longestGap(b, c.usual), c.longestGap(b, c.large)
		target := "2x"
		if large > 2*usual {
			target += ", missed"
		}
		fmt.Printf("| Window, longest frame while %d %s are scrolled and searched | %.0f ms | %.0f ms for %d | %.2fx | %s |\n",
			c.large, c.what, large, usual, c.usual, large/usual, target)
	}
}

func (c collection) longestGap(b *testing.B, size int) (milliseconds float64) {
	me := residentOf(b)
	c.fill(b, me, size)
	w := me.launch()
	defer w.Close()
	c.open(w)
	time.Sleep(3 * time.Second) // for the first sweep
	w.Eval(watchFrames, nil)
	c.use(w)
	w.Eval(`return window.longestGap`, &milliseconds)
	w.Screenshot(fmt.Sprint("size-", c.what, "-", size))
	return milliseconds
}
