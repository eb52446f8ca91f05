package testkit

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// SecondOpinion is what the independent reader makes of a file.
type SecondOpinion struct {
	DID         string              `json:"did"`
	DIDHistory  []string            `json:"did_history"`
	Owner       string              `json:"owner"`
	Slots       map[string][]string `json:"slots"`
	DataKeys    map[string]string   `json:"data_keys"`
	CanSign     bool                `json:"can_sign"`
	Secrets     map[string]string   `json:"secrets"`
	StoredPlain []string            `json:"stored_plain"`
	Faults      []string            `json:"faults"`
}

// One interpreter answers all of a test binary's questions, and ends with it.
const readerLoop = `
import json, pathlib, sys
sys.path.insert(0, sys.argv[1])
import adfcheck
for line in sys.stdin:
    path, *flags = json.loads(line)
    keys = {flag.lstrip("-"): value for flag, value in zip(flags[::2], flags[1::2])}
    try:
        report = adfcheck.read(pathlib.Path(path), **keys)
    except Exception as error:
        report = {"faults": [repr(error)]}
    print(json.dumps(report), flush=True)
`

var reader struct {
	sync.Mutex
	questions *json.Encoder
	answers   *json.Decoder
}

// ADFCheck runs that reader, with --phrase or --password among args, and fails on any fault that it finds.
// Where it is missing, PlainOpinion answers.
func ADFCheck(t testing.TB, path string, args ...string) SecondOpinion {
	t.Helper()
	return Checker(t)(t, path, args...)
}

// Checker is ADFCheck for a property test.
func Checker(t testing.TB) func(t TB, path string, args ...string) SecondOpinion {
	independent := HasOutside(t, "tools", "adfcheck.py")
	return func(t TB, path string, args ...string) (opinion SecondOpinion) {
		t.Helper()
		if independent {
			opinion = askReader(t, path, args)
		} else {
			opinion = PlainOpinion(path, args...)
		}
		if len(opinion.Faults) > 0 {
			t.Fatalf("a second reader of %s: %q", filepath.Base(path), opinion.Faults)
		}
		return opinion
	}
}

func askReader(t TB, path string, args []string) (opinion SecondOpinion) {
	t.Helper()
	reader.Lock()
	defer reader.Unlock()
	if reader.questions == nil {
		command := exec.Command(Python(), "-B", "-c", readerLoop, outsidePath("tools"))
		reader.questions, reader.answers = json.NewEncoder(Must(command.StdinPipe())), json.NewDecoder(Must(command.StdoutPipe()))
		OK(t, command.Start())
	}
	if reader.questions.Encode(append([]string{path}, args...)) != nil || reader.answers.Decode(&opinion) != nil {
		t.Fatalf("adfcheck did not answer: %s needs the cryptography package", Python())
	}
	return opinion
}

// Python is an interpreter that has the cryptography package.
func Python() string { return cmp.Or(os.Getenv("KEYWARD_PYTHON"), "python3") }
