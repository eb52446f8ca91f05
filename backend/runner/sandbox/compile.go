package sandbox

import (
	"path"
	"strings"
	"unicode"

	esbuild "github.com/evanw/esbuild/pkg/api"

	"keyward/backend/fault"
)

// compile gives a JavaScript expression whose value is an async function. That
// function runs the script's source, and returns its result or, where the
// script names one, the function to call.
func compile(script Script) (string, error) {
	if script.Function != "" {
		return compileFile(script)
	}
	// The source stays on the first line, so that line numbers hold.
	body := "(async function () {" + script.Source + "\n})"
	if !isTypeScript(script.Path) {
		return body, nil
	}
	return transform(script, body, esbuild.FormatDefault)
}

func compileFile(script Script) (string, error) {
	// The empty export makes every file a module, which may await at its top.
	module, err := transform(script, script.Source+"\nexport {}", esbuild.FormatESModule)
	if err != nil {
		return "", err
	}
	body, exports := splitExports(module)
	name, exported := exports[script.Function]
	if !exported {
		name = script.Function
		if isReserved(name) {
			return "", noSuchFunction(script)
		}
	}
	// The outer variable hides a global of that name. Otherwise naming eval
	// would run the argument with the file's authority.
	return "(function () { var " + name + "; return async function () {" + body + "\nreturn " + name + " } })()", nil
}

// splitExports takes off the one export clause with which esbuild ends a
// module, and maps its public names to the local ones.
func splitExports(module string) (body string, exports map[string]string) {
	const opening, closing = "export {\n", "\n};\n"
	start := strings.LastIndex(module, opening)
	if start < 0 || !strings.HasSuffix(module, closing) {
		return module, nil
	}
	clause := strings.TrimSuffix(module[start+len(opening):], closing)
	if strings.Contains(clause, "`") {
		// The words were inside a template literal.
		return module, nil
	}
	exports = map[string]string{}
	for entry := range strings.SplitSeq(clause, ",\n") {
		local, public, renamed := strings.Cut(strings.TrimSpace(entry), " as ")
		if !renamed {
			public = local
		}
		exports[public] = local
	}
	return module[:start], exports
}

func transform(script Script, source string, format esbuild.Format) (string, error) {
	result := esbuild.Transform(source, esbuild.TransformOptions{
		Loader:        loaderFor(script.Path),
		Format:        format,
		Target:        esbuild.ES2023,
		Charset:       esbuild.CharsetUTF8,
		TreeShaking:   esbuild.TreeShakingFalse,
		LegalComments: esbuild.LegalCommentsNone,
		LogLevel:      esbuild.LogLevelSilent,
	})
	if len(result.Errors) == 0 {
		return string(result.Code), nil
	}
	first := result.Errors[0]
	if first.Location == nil {
		return "", fault.New(fault.Failed, "cannot read the code: %s", first.Text)
	}
	return "", parseFailure(script, first.Location.Line, first.Text)
}

// parseFailure words a parser's complaint about a line of the wrapped source.
func parseFailure(script Script, line int, problem string) error {
	lines := strings.Split(script.Source, "\n")
	if line > len(lines) {
		return syntaxError(script, len(lines), "the code ends too early")
	}
	if line > 0 && strings.HasPrefix(strings.TrimSpace(lines[line-1]), "import ") {
		problem = "agent code cannot import modules"
	}
	return syntaxError(script, line, problem)
}

func noSuchFunction(script Script) error {
	return fault.New(fault.Failed, "the code has no function named %s", script.Function)
}

func isTypeScript(file string) bool { return loaderFor(file) != esbuild.LoaderJS }

func loaderFor(file string) esbuild.Loader {
	switch strings.ToLower(path.Ext(file)) {
	case ".ts":
		return esbuild.LoaderTS
	case ".tsx":
		return esbuild.LoaderTSX
	}
	return esbuild.LoaderJS
}

func isIdentifier(name string) bool {
	for i, r := range name {
		if r != '_' && r != '$' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return name != ""
}

func isReserved(name string) bool {
	return len(esbuild.Transform("async () => { var "+name+" }", esbuild.TransformOptions{}).Errors) > 0
}
