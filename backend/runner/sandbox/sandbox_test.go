package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/runner/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfWorker()
	os.Exit(m.Run())
}

func body(source string) sandbox.Script { return sandbox.Script{Source: source} }

func file(path, source, function string) sandbox.Script {
	return sandbox.Script{Path: path, Source: source, Function: function, Argument: `{"n":20}`}
}

func wantJSON(t *testing.T, script sandbox.Script, host sandbox.Host, want string) {
	t.Helper()
	got, err := sandbox.Run(t.Context(), script, host)
	if err != nil || got.JSON != want {
		t.Errorf("got %s, %v; want %s", got.JSON, err, want)
	}
}

func wantFault(t *testing.T, err error, words string) {
	t.Helper()
	if _, ok := errors.AsType[*fault.Error](err); !ok || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v; want a fault that says %q", err, words)
	}
}

func Example() {
	host := func(_ context.Context, name, argument string) (string, error) {
		fmt.Println(name, argument)
		return `{"content":"hello"}`, nil
	}
	result, err := sandbox.Run(context.Background(), sandbox.Script{
		Path:     "shout.ts",
		Source:   `export async function main(file: {path: string}) { return (await adf.fs_read(file)).content + "!" }`,
		Function: "main",
		Argument: `{"path":"a.txt"}`,
	}, host)
	fmt.Println(result.JSON, err)
	// Output:
	// fs_read {"path":"a.txt"}
	// "hello!" <nil>
}

func TestResults(t *testing.T) {
	for name, test := range map[string]struct {
		script sandbox.Script
		want   string
	}{
		"value":         {body(`return {a: [1, "é\0😀"]} // end`), `{"a":[1,"é\u0000😀"]}`},
		"undefined":     {body(``), ``},
		"null":          {body(`return null`), `null`},
		"typed body":    {sandbox.Script{Path: "a.ts", Source: `enum E {A = 3}; const n: number = await E.A; return n`}, `3`},
		"exported":      {file("a.js", `const one = await 1; export function main({n}) { return n + one }`, "main"), `21`},
		"not exported":  {file("a.js", `async function other({n}) { return n }`, "other"), `20`},
		"renamed":       {file("a.js", `const f = () => 1; export {f as main}`, "main"), `1`},
		"default":       {file("a.js", `export default () => 2`, "default"), `2`},
		"named default": {file("a.js", `export default function main() { return 3 }`, "main"), `3`},
		"typed file": {
			file("a.ts", "import type {T} from 'x'\nexport interface A {n: T}\nexport const main = (a: A) => a.n", "main"), `20`,
		},
		"export in text": {file("a.js", "const s = `\nexport {\n`\nconst main = () => {\nreturn s\n};", "main"), `"\nexport {\n"`},
		"no argument":    {sandbox.Script{Source: `function f(a) { return typeof a }`, Function: "f"}, `"undefined"`},
		"fair recursion": {body(`const f = n => n && 1 + f(n - 1); return f(2000)`), `2000`},
		"many awaits":    {body(`let n = 0; while (n < 1.2e6) n += await 1; return n`), `1200000`},
		"dropped timer":  {body(`setTimeout(() => { throw 1 }, 1e6); return 1`), `1`},
		"timers": {
			body(`const s = []; clearTimeout(setTimeout(() => s.push(0))); setTimeout(x => s.push(x), 0, 2); ` +
				`queueMicrotask(() => s.push(1)); await new Promise(r => setTimeout(r, 5)); return s`), `[1,2]`,
		},
		"interval": {body(`let n = 0; return new Promise(r => setInterval(() => ++n == 3 && r(n), 1))`), `3`},
		"base64": {
			body(`return ["", "f", "fo", "foo", "\xff\0ob"].map(s => btoa(s) + (atob(btoa(s)) === s))`),
			`["true","Zg==true","Zm8=true","Zm9vtrue","/wBvYg==true"]`,
		},
		"utf-8": {
			body(`const b = new TextEncoder().encode("aé€😀"), d = new TextDecoder(); ` +
				`return [b.length, d.decode(b), d.decode(b.subarray(2, 9))]`), `[10,"aé€😀","�€�"]`,
		},
		"structuredClone": {
			body(`const a = {m: new Map([[1, new Date(5)]])}; a.a = a; const b = structuredClone(a); ` +
				`return [b !== a, b.a === b, +b.m.get(1)]`), `[true,true,5]`,
		},
		"no way out": {body(`return ["std", "os", "fetch", "require", "process", "print", "bridge"].filter(n => n in globalThis)`), `[]`},
		"no modules": {
			body(`return (await Promise.allSettled(["std", "os", "./prelude.js"].map(m => import(m))))` +
				`.filter(r => r.status != "rejected")`), `[]`,
		},
	} {
		t.Run(name, func(t *testing.T) { wantJSON(t, test.script, nil, test.want) })
	}
}

func TestFailures(t *testing.T) {
	for name, test := range map[string]struct {
		script sandbox.Script
		want   string
	}{
		"syntax":       {body("1\n2\nlet = = 3"), "syntax error on line 3"},
		"typed syntax": {file("a.ts", "\nlet a: = 1", "main"), "syntax error on line 2 of a.ts"},
		"types in js":  {file("a.js", "let a: number", "main"), "syntax error on line 1 of a.js"},
		"unfinished":   {body("if (1) {"), "line 1: the code ends too early"},
		"import":       {body("import fs from 'fs'"), "cannot import modules"},
		"import in a file": {
			file("a.js", "\nimport fs from 'fs'\nexport const main = () => fs", "main"), "line 2 of a.js: agent code cannot import",
		},
		"thrown":           {body(`throw new RangeError("no")`), "the code threw RangeError: no"},
		"thrown object":    {body(`throw {a: 1}`), `the code threw {"a":1}`},
		"thrown in timer":  {body(`await new Promise(() => setTimeout(() => { throw "late" }))`), "the code threw late"},
		"uncaught refusal": {body(`await adf.x()`), "adf.x is not available (NOT_FOUND)"},
		"circular result":  {body(`const a = []; a.push(a); return a`), "circular"},
		"never settles":    {body(`await new Promise(() => {})`), "nothing can settle"},
		"no function":      {file("a.js", `const main = 1`, "main"), "no function named main"},
		"global function":  {sandbox.Script{Function: "eval", Argument: `"1"`}, "no function named eval"},
		"keyword":          {file("a.js", ``, "this"), "no function named this"},
		"code as a name":   {file("a.js", ``, "a;adf.x()"), "cannot be the name"},
		"bad argument":     {sandbox.Script{Function: "f", Argument: `{`}, "not valid JSON"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := sandbox.Run(t.Context(), test.script, nil)
			wantFault(t, err, test.want)
		})
	}
}

func TestThrownTextStaysOneShortLine(t *testing.T) {
	_, err := sandbox.Run(t.Context(), body(`throw "\x1b[2J\n".repeat(1e5)`), nil)
	if err == nil || strings.ContainsAny(err.Error(), "\x1b\n") || len(err.Error()) > 4000 {
		t.Errorf("got %.100q", err)
	}
}

func TestHostAnswers(t *testing.T) {
	host := func(_ context.Context, name, argument string) (string, error) {
		switch name {
		case "echo":
			return argument, nil
		case "nothing":
			return "", nil
		case "garbled":
			return `1,"code":"X"`, nil
		case "refuse":
			return "", fmt.Errorf("wrapped: %w", &sandbox.CallError{Code: "DISABLED", Message: "off"})
		}
		return "", errors.New("broken")
	}
	for call, want := range map[string]string{
		`adf.echo({code: 1})`: `{"code":1}`,
		`adf.echo()`:          `{}`,
		`adf.nothing()`:       ``,
		`adf`:                 `{}`,
		`Promise.all([adf.echo(1), adf.echo(2)])`: `[1,2]`,
		`adf.refuse()`:                   `"DISABLED: off"`,
		`adf.other()`:                    `"INTERNAL_ERROR: broken"`,
		`adf.garbled()`:                  `"INTERNAL_ERROR: the result of adf.garbled is not valid JSON"`,
		`adf.echo("x".repeat(17 << 20))`: `"INVALID_INPUT: the argument of adf.echo is larger than 16 MiB"`,
	} {
		wantJSON(t, body(`try { return await `+call+` } catch (e) { return e instanceof Error && e.code + ": " + e.message }`), host, want)
	}
}

func TestLargestFetchedBodyFits(t *testing.T) {
	host := func(context.Context, string, string) (string, error) {
		return `{"body":"` + strings.Repeat("A", 35_000_000) + `"}`, nil
	}
	wantJSON(t, body(`return (await adf.sys_fetch()).body.length`), host, "35000000")
}

func TestOutputComesWithAnError(t *testing.T) {
	result, err := sandbox.Run(t.Context(), body(`console.log("a", 1, {b: 2}); console.error(new Error("c")); throw 1`), nil)
	if want := "a 1 {\"b\":2}\nError: c"; err == nil || result.Output != want {
		t.Errorf("got %q, %v; want %q", result.Output, err, want)
	}
}

func TestRunsAreFreshAndConcurrent(t *testing.T) {
	var runs sync.WaitGroup
	for i := range 8 {
		runs.Go(func() {
			wantJSON(t, body(fmt.Sprintf(`return globalThis.mark ??= %d`, i)), nil, strconv.Itoa(i))
		})
	}
	runs.Wait()
}

func BenchmarkRun(b *testing.B) {
	for b.Loop() {
		if _, err := sandbox.Run(b.Context(), file("a.ts", `export const main = (a: any) => a.n`, "main"), nil); err != nil {
			b.Fatal(err)
		}
	}
}
