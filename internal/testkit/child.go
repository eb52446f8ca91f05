package testkit

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const jobVariable = "KEYWARD_TEST_JOB"

// VictimVariable is set for a process that a test kills at random moments.
const VictimVariable = "KEYWARD_TEST_VICTIM"

// Jobs are what a test binary can do in a process of its own, by name. A job's
// result is its last line of output.
type Jobs map[string]func(args ...string) (result string, err error)

// Main is the TestMain of a package that starts children.
func (jobs Jobs) Main(m *testing.M) {
	var call []string
	if json.Unmarshal([]byte(os.Getenv(jobVariable)), &call) != nil {
		os.Exit(m.Run())
	}
	fmt.Println("ready")
	_, _ = bufio.NewReader(os.Stdin).ReadString('\n')
	result, err := jobs[call[0]](call[1:]...)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(result)
	os.Exit(0)
}

// Child is a process that waits for Go, so that several can start at one instant.
type Child struct {
	*exec.Cmd
	input    io.WriteCloser
	output   *bufio.Reader
	failures strings.Builder
}

// NewChild prepares a process for one of the package's Jobs.
func NewChild(job string, args ...string) *Child {
	child := &Child{Cmd: exec.Command(Must(os.Executable()))}
	child.Env = append(os.Environ(), jobVariable+"="+string(Must(json.Marshal(append([]string{job}, args...)))))
	child.input, child.output, child.Stderr = Must(child.StdinPipe()), bufio.NewReader(Must(child.StdoutPipe())), &child.failures
	return child
}

// Ready starts the process and waits until only the job is left to do.
func (c *Child) Ready() error {
	if err := c.Start(); err != nil {
		return err
	}
	_, err := c.output.ReadString('\n')
	return err
}

// Go lets the job begin.
func (c *Child) Go() { _ = c.input.Close() }

// Line waits for the job's next line of output.
func (c *Child) Line() (string, error) {
	line, err := c.output.ReadString('\n')
	return strings.TrimSuffix(line, "\n"), err
}

// Result waits for the end. The error holds what the job wrote to stderr.
func (c *Child) Result() (string, error) {
	output, _ := io.ReadAll(c.output)
	result := strings.TrimSpace(string(output))
	if err := c.Wait(); err != nil {
		return result, fmt.Errorf("%w: %s", err, c.failures.String())
	}
	return result, nil
}

// Run is Ready, Go and Result for a job that must succeed.
func (c *Child) Run(t TB) string {
	t.Helper()
	OK(t, c.Ready())
	c.Go()
	result, err := c.Result()
	OK(t, err)
	return result
}
