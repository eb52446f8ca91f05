// Package batch runs Windows batch files, such as npm.cmd. Their arguments pass through cmd.exe,
// which does not undo the quoting of os/exec, and may read them as commands.
package batch

import (
	"strings"
	"unicode"
	"unicode/utf16"

	"keyward/backend/fault"
)

// unsafeSigns end a quotation, expand a variable even inside one, or start a command once a script has dropped the quotes.
const unsafeSigns = `"%!^&|<>`

// maxLine is the limit of cmd.exe.
const maxLine = 8191

// IsFile reports whether Windows would hand a program to cmd.exe. It ignores dots and spaces at the end of a name.
func IsFile(program string) bool {
	name := strings.ToLower(strings.TrimRight(program, ". "))
	return strings.HasSuffix(name, ".cmd") || strings.HasSuffix(name, ".bat")
}

// CommandLine has cmd.exe run a script with exactly these arguments, or refuses. It never repeats one, which may be a secret.
func CommandLine(script string, arguments []string) (string, error) {
	const hint = "Run the program that the script starts, or pass that text in a file or a variable."
	if isUnsafe(script) {
		return "", fault.New(fault.Refused, "the path of the batch file has one of %s, which cmd.exe cannot take safely", unsafeSigns).
			WithHint("Move it to another folder, or rename it.")
	}
	words := []string{`"` + script + `"`}
	for i, argument := range arguments {
		if isUnsafe(argument) {
			return "", fault.New(fault.Refused, "argument %d has a line break or one of %s, which cannot be passed safely to a batch file",
				i+1, unsafeSigns).
				WithHint(hint)
		}
		words = append(words, quote(argument))
	}
	// /d skips the registry's AutoRun commands, which would see the secrets. /s removes only the outer quotes.
	line := `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`
	if len(utf16.Encode([]rune(line))) > maxLine {
		return "", fault.New(fault.Refused, "the arguments are past the limit of %d characters for a batch file", maxLine).WithHint(hint)
	}
	return line, nil
}

func isUnsafe(word string) bool {
	return strings.ContainsAny(word, unsafeSigns) || strings.ContainsFunc(word, unicode.IsControl)
}

// quote leaves a plain word bare, since scripts compare those as they come.
func quote(argument string) string {
	needsQuotes := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`-_./\:@`, r)
	}
	if argument != "" && !strings.ContainsFunc(argument, needsQuotes) {
		return argument
	}
	// The program that the script hands it on to would take a last backslash to escape the quote.
	return `"` + argument + argument[len(strings.TrimRight(argument, `\`)):] + `"`
}
