package confine

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"time"

	"keyward/internal/text"
)

// reviewerMarker is set in the environment of a process that reviews a folder after Keyward was killed.
const reviewerMarker = "KEYWARD_SANDBOX_REVIEWER"

func init() {
	if os.Getenv(reviewerMarker) == "" {
		return
	}
	var before guards
	if json.NewDecoder(os.NewFile(3, "guards")).Decode(&before) == nil {
		// The lifeline closes as the sandbox's first process dies, an instant before the others do.
		time.Sleep(100 * time.Millisecond)
		for _, note := range before.review() {
			fmt.Fprintln(os.Stderr, "keyward:", text.Line(note))
		}
	}
	os.Exit(0)
}

// postReviewer makes sure of a review even if this process is killed. A shell, which costs far less than a second Keyward,
// waits for the lifeline to close and then starts one. An ordinary end dismisses it.
func (p *plan) postReviewer() (dismiss func(), err error) {
	if p.ReadOnly {
		return func() {}, nil
	}
	if dismiss, err = p.startReviewer(); err != nil {
		return func() {}, unavailable("%w", err)
	}
	return dismiss, nil
}

func (p *plan) startReviewer() (dismiss func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(p.guards)
	if err != nil {
		return nil, err
	}
	before, err := namelessFile(encoded)
	if err != nil {
		return nil, err
	}
	defer before.Close()
	waiting, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer waiting.Close()
	reviewer := exec.Command("/bin/sh", "-c", `read -r never; exec "$0"`, self)
	reviewer.Env, reviewer.Dir, reviewer.SysProcAttr = []string{reviewerMarker + "=1"}, "/", ownSession()
	reviewer.Stdin, reviewer.Stderr, reviewer.ExtraFiles = waiting, os.Stderr, []*os.File{before}
	if err := reviewer.Start(); err != nil {
		_ = lifeline.Close()
		return nil, err
	}
	p.lifeline = lifeline
	return func() {
		_ = reviewer.Process.Kill()
		_, _ = reviewer.Wait(), lifeline.Close()
	}, nil
}
