package dotenv

import (
	"maps"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"keyward/backend/fault"
	"keyward/backend/secret"
)

func valuesIn(saved string) (map[string]string, error) {
	entries, err := Parse([]byte(saved))
	values := map[string]string{}
	for _, entry := range entries {
		values[entry.Name] = entry.Value.Reveal()
	}
	return values, err
}

func listOf(values map[string]string) (list []Entry) {
	for name, value := range values {
		list = append(list, Entry{Name: name, Value: secret.Hide(value)})
	}
	return list
}

const written = `# keys
export A=1
B="x # y"
C=a=b
D='$E'
E="first
  second
third" # three lines
  F = plain text  # a remark
G=a#b
H= # nothing
I="tab\there\n\"q\" \$HOME $HOME C:\dir"
J=C:\new\table
K='it'\''s'
L='it'"'"'s'
M=` + "`it's \"both\"`" + `
N="é"#remark
export A
A=1
export=yes
provider:openai:apiKey=sk-1
O=#1
P=$(date)`

func TestAFileGivesWhatItsAuthorMeantHoweverItIsSaved(t *testing.T) {
	want := map[string]string{
		"A": "1", "B": "x # y", "C": "a=b", "D": "$E", "E": "first\n  second\nthird", "F": "plain text", "G": "a#b", "H": "",
		"I": "tab\there\n\"q\" $HOME $HOME C:\\dir", "J": `C:\new\table`, "K": "it's", "L": "it's", "M": `it's "both"`, "N": "é",
		"export": "yes", "provider:openai:apiKey": "sk-1", "O": "#1", "P": "$(date)",
	}
	windows := strings.ReplaceAll(written, "\n", "\r\n") + "\r\n"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(windows)
	for form, saved := range map[string]string{
		"plain": written, "CRLF": windows, "CR": strings.ReplaceAll(written, "\n", "\r"), "mark": "\ufeff" + windows,
		"UTF-16LE": little, "UTF-16BE": big, "two files joined": "\ufeff" + windows + "\ufeffA=1\n",
		"a remark in cp1252": "# caf\xe9\n" + written,
	} {
		if got, err := valuesIn(saved); err != nil || !maps.Equal(got, want) {
			t.Errorf("%s gives %q and %v", form, got, err)
		}
	}
}

func TestFlatJSON(t *testing.T) {
	got, err := valuesIn("\ufeff {\r\n\"A\": \"x\\ny\", \"PORT\": 12345678901234567890, \"ON\": true, " +
		"\"A\": \"x\\ny\", \"B\": {\"value_base64\": \"/w==\"}}")
	if want := map[string]string{"A": "x\ny", "PORT": "12345678901234567890", "ON": "true", "B": "\xff"}; err != nil ||
		!maps.Equal(got, want) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestABadLineIsNamedAndNotShown(t *testing.T) {
	for saved, want := range map[string]string{
		"A=1\nB=\"CANARY\nC=3\n":            "line 2 opens a quote",
		"A='1\n2'\nB='CANARY":               "line 3 opens a quote",
		"A=\"CANARY\nB=\"CANARY\"\n":        "line 1 opens a quote",
		"A=\"CANARY\nB=\"#CANARY\"\n":       "line 1 opens a quote",
		"A=\"CANARY\nB=\"\"\n":              "line 1 opens a quote",
		"A=\"CANARY\\\"":                    "line 1 opens a quote",
		"A=\"x\" CANARY":                    "line 1 goes on",
		"A=1\n\nCANARY\n":                   "line 3 is not NAME=value",
		"KEY: CANARY=":                      "line 1 is not NAME=value",
		"=CANARY":                           "line 1 is not NAME=value",
		"export A=1 B=CANARY":               "line 1 seems to export several",
		"A=“CANARY”":                        "line 1 has a curly quote",
		"A=1\nB=CANARY\xe9":                 "line 2 is not UTF-8",
		"\ufeffA='CANARY\xe9'":              "line 1 is not UTF-8",
		"A=1\nB\x00=\x00":                   "line 2 is not text",
		"A=CANARY\nB=2\nA=CANARY2":          `"A" has two values, on lines 1 and 3`,
		"{\"A\": \"CANARY\",\n\"A\": 2}":    `"A" has two values, on lines 1 and 2`,
		"{\n\"A\": CANARY}":                 "line 2 is not valid JSON",
		"{\"A\": \"CANARY\"} x":             "line 1 is not valid JSON",
		"{\n\"A\": {\"B\": \"CANARY\"}}":    "line 2 has a list, an object or null",
		"{\"A\": null}":                     "line 1 has a list, an object or null",
		"{\"A\": 1,\n\"B\":\"CANARY\xe9\"}": "line 2 is not UTF-8",
		`{"A": "CANARY\ud83d"}`:             "line 1 has half of a character",
		"```json\n{}\n```":                  "line 1 is the fence",
		"// CANARY\n{}":                     "line 1 is a comment",
		`["CANARY"]`:                        "is a list",
	} {
		_, err := Parse([]byte(saved))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "CANARY") ||
			fault.From(err).Kind != fault.Refused {
			t.Errorf("%q gives %v, want %s", saved, err, want)
		}
	}
}

func awkward() *rapid.Generator[string] {
	pieces := rapid.SampledFrom(strings.Split("'|\"|`|\\|$|${A}|$(x)|#| |\t|\n|\r|=|n|x41|~|é|“|\ufeff|\u00a0|export|{|\xff|\x01", "|"))
	return rapid.OneOf(
		rapid.Map(rapid.SliceOf(pieces), func(parts []string) string { return strings.Join(parts, "") }),
		rapid.Map(rapid.SliceOf(rapid.Byte()), func(data []byte) string { return string(data) }),
		rapid.String(),
	)
}

func TestWhatIsWrittenIsReadBackToTheSameBytes(t *testing.T) {
	names := rapid.Map(awkward(), func(name string) string { return strings.ToValidUTF8(name, "?") }).
		Filter(func(name string) bool { return name != "" })
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(names, awkward()).Draw(t, "values")
		for _, file := range []secret.Text{Format(listOf(want)), FormatJSON(listOf(want))} {
			if got, err := valuesIn(file.Reveal()); err != nil || !maps.Equal(got, want) {
				t.Fatalf("%q gives %q and %v", file.Reveal(), got, err)
			}
		}
	})
}

func TestAShellReadsTheSameValues(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("bash is not installed")
	}
	var script, want strings.Builder
	for i := range 500 {
		value := strings.ReplaceAll(awkward().Example(i), "\x00", "")
		script.WriteString(Format(listOf(map[string]string{"V": value})).Reveal() + "printf '%s\\0' \"$V\"\n")
		want.WriteString(value + "\x00")
	}
	shell := exec.Command(bash)
	shell.Stdin = strings.NewReader(script.String())
	if got, err := shell.CombinedOutput(); err != nil || string(got) != want.String() {
		t.Errorf("bash gives %v and\n%q, want\n%q", err, got, want.String())
	}
}

func FuzzParse(f *testing.F) {
	f.Add(written)
	f.Add(`{"A": "b", "C": 1, "D": {"value_base64": "/w=="}}`)
	f.Add(`'a b'=$'\x00\'\n'`)
	f.Fuzz(func(t *testing.T, saved string) {
		want, err := valuesIn(saved)
		if _, nameless := want[""]; err != nil || nameless {
			return
		}
		if got, err := valuesIn(Format(listOf(want)).Reveal()); err != nil || !maps.Equal(got, want) {
			t.Errorf("%q became %q and %v", want, got, err)
		}
	})
}
