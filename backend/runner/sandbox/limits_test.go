package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"keyward/backend/runner/sandbox"
)

func TestNothingOutlastsTheTimeLimit(t *testing.T) {
	for name, source := range map[string]string{
		"loop":            `for (;;);`,
		"catch":           `for (;;) try { for (;;); } catch {} finally { continue }`,
		"executor":        `for (;;) new Promise(() => { for (;;); })`,
		"promise chain":   `for (;;) await 0`,
		"timer":           `await new Promise(r => setTimeout(r, 1e9))`,
		"interval":        `await new Promise(() => setInterval(() => {}))`,
		"regexp":          `/(a+)+b/.test("a".repeat(99))`,
		"built-in loop":   `Array.prototype.indexOf.call({length: 2 ** 50}, 1)`,
		"string search":   `"a".repeat(2e6).indexOf("a".repeat(1e6) + "b")`,
		"result's toJSON": `return {toJSON() { for (;;); }}`,
		"error's text":    `const e = new Error; e.toString = () => { for (;;); }; throw e`,
		"calls":           `for (;;) await adf.x().catch(() => {})`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := sandbox.Run(t.Context(), sandbox.Script{Source: source, Timeout: 300 * time.Millisecond}, nil)
			wantFault(t, err, "ran out of time")
		})
	}
}

func TestSizeAndDepthLimits(t *testing.T) {
	const deep, memory = "too deep", "out of memory"
	nested := func(open, closing string, times int) string {
		return strings.Repeat(open, times) + "1" + strings.Repeat(closing, times)
	}
	var locals strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&locals, "var v%d;", i)
	}
	for name, test := range map[string]struct {
		script sandbox.Script
		want   string
	}{
		"recursion":          {body(`const f = () => f() + 1; f()`), deep},
		"async recursion":    {body(`const f = async () => { await f() }; await f()`), deep},
		"getter":             {body(`({get a() { return this.a }}).a`), deep},
		"JSON.parse":         {body(`JSON.parse("[".repeat(1e6))`), deep},
		"deep result":        {body(`let a = []; for (let i = 0; i < 1e5; i++) a = [a]; return a`), deep},
		"regexp groups":      {body(`new RegExp("(?:".repeat(1e6))`), deep},
		"proxy chain":        {body(`let p = {}; for (let i = 0; i < 1e5; i++) p = new Proxy(p, {}); p.a`), deep},
		"nested source":      {body(nested("[", "]", 1e5)), deep},
		"nested for esbuild": {file("a.js", nested("[", "]", 2e6), "main"), deep},
		"one buffer":         {body(`new ArrayBuffer(129 << 20)`), memory},
		"many buffers":       {body(`for (const a = [];;) a.push(new ArrayBuffer(1 << 20))`), memory},
		"small objects":      {body(`for (globalThis.a = null;;) a = {a}`), memory},
		"local objects":      {body(`for (let a = null;;) a = {a}`), memory},
		"growing string":     {body(`for (let s = "x";;) s += s`), memory},
		"wide frames":        {body(`function f() {` + locals.String() + `f() } f()`), memory},
		"large result":       {body(`return "x".repeat(8 << 20)`), "the result is larger than 8 MiB"},
		"large source":       {body(strings.Repeat(" ", 8<<20+1)), "the code is larger than 8 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := sandbox.Run(t.Context(), test.script, nil)
			wantFault(t, err, test.want)
		})
	}
}

func TestCatchingGainsNoMemory(t *testing.T) {
	source := `const a = []; for (let i = 0; i < 100; i++) try { a.push(new ArrayBuffer(8 << 20)) } catch {} return a.length * 8 <= 128`
	wantJSON(t, body(source), nil, "true")
}

func TestOutputIsBounded(t *testing.T) {
	result, err := sandbox.Run(t.Context(), body(`for (let i = 0; i < 1e4; i++) console.log("é".repeat(100))`), nil)
	if err != nil || len(result.Output) > 65<<10 || !strings.HasSuffix(result.Output, "was cut]") {
		t.Errorf("got %d bytes, %v", len(result.Output), err)
	}
}

func TestCancellingStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := 0
	host := func(context.Context, string, string) (string, error) {
		calls++
		cancel()
		return "", nil
	}
	result, err := sandbox.Run(ctx, body(`console.log("begun"); for (;;) adf.x()`), host)
	wantFault(t, err, "was stopped")
	if !errors.Is(err, context.Canceled) || calls != 1 || result.Output != "begun" {
		t.Errorf("got %v after %d calls, with output %q", err, calls, result.Output)
	}

	_, err = sandbox.Run(ctx, body(`return 1`), nil)
	wantFault(t, err, "was stopped")
}

func TestTimeInTheHostCounts(t *testing.T) {
	host := func(ctx context.Context, _, _ string) (string, error) {
		sandbox.Pause(ctx)()
		<-ctx.Done()
		return "", ctx.Err()
	}
	_, err := sandbox.Run(t.Context(), sandbox.Script{Source: `await adf.x().catch(() => {})`, Timeout: 300 * time.Millisecond}, host)
	wantFault(t, err, "ran out of time")
}

func TestNestedRuns(t *testing.T) {
	var host sandbox.Host
	host = func(ctx context.Context, _, n string) (string, error) {
		script := sandbox.Script{Source: `async function f(n) { return n && 1 + await adf.again(n - 1) }`, Function: "f", Argument: n}
		result, err := sandbox.Run(ctx, script, host)
		return result.JSON, err
	}
	wantJSON(t, body(`return adf.again(3)`), host, "3")

	_, err := sandbox.Run(t.Context(), body(`return adf.again(-1)`), host)
	wantFault(t, err, "too deep")
}
