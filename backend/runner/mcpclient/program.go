package mcpclient

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"keyward/backend/internal/durable"
	"keyward/backend/launch"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// grace is how long a program gets for each step of ending.
	grace = time.Second
	// Far more is kept than is shown, so that a secret is redacted before it is cut.
	keptLog = 64 << 10
)

// program is a running stdio server, with a home folder of its own.
type program struct {
	home          string
	releaseHome   func()
	stdin, stdout *os.File
	log           *tail
	// terminate asks all of its processes to end, and kill ends them.
	terminate, kill func()
	// exited closes once status is set and the rest of the group is killed.
	exited chan struct{}
	status string
}

// start uses no sandbox only if jail is nil.
func start(s Server, c *credentials, common []string, log *tail, jail *jail) (_ *program, err error) {
	p := &program{exited: make(chan struct{}), log: log}
	if p.home, p.releaseHome, err = durable.Scratch(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.stdin.Close()
			p.stdout.Close()
			p.releaseHome()
		}
	}()
	for path, content := range c.files {
		path = inHome(p.home, path)
		if err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return nil, err
		}
	}

	// The pipes are not cmd's, which Wait would close with the last answer unread.
	var childIn, childOut *os.File
	defer func() {
		if jail == nil || err != nil { // the sandbox copies to and from them, and closes them at its end
			_, _ = childIn.Close(), childOut.Close()
		}
	}()
	if childIn, p.stdin, err = os.Pipe(); err != nil {
		return nil, err
	}
	if p.stdout, childOut, err = os.Pipe(); err != nil {
		return nil, err
	}
	words, environment := p.command(s, c, common)
	path, err := lookUp(words[0], pathIn(environment))
	switch {
	case err != nil:
	case jail != nil:
		err = jail.start(p, words, environment, pathIn(common), childIn, childOut)
	default:
		cmd := exec.Command(path, words[1:]...)
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.home, environment, childIn, childOut, p.log, grace/4
		err = p.startFree(cmd)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (p *program) command(s Server, c *credentials, common []string) (words, environment []string) {
	environment = slices.Concat(systemEnv(p.home), common, []string{"HOME=" + p.home})
	for name, value := range c.env {
		environment = append(environment, name+"="+value)
	}
	words = []string{s.words[0]}
	for _, word := range s.words[1:] {
		if s.IsCredentialFile(word) {
			word = inHome(p.home, word)
		}
		words = append(words, c.fill(word))
	}
	return words, environment
}

func (p *program) startFree(cmd *exec.Cmd) error {
	group, err := launch.StartGroup(cmd)
	if err == nil {
		p.terminate, p.kill = group.Terminate, group.Kill
		go p.reap(cmd, group)
	}
	return err
}

func (p *program) reap(cmd *exec.Cmd, group launch.Group) {
	_ = cmd.Wait()
	// At once, because the group's number may later be another's.
	group.Release()
	p.status = cmd.ProcessState.String()
	close(p.exited)
	// A process that left the group may still hold the pipe open.
	time.AfterFunc(grace, func() { p.stdout.Close() })
}

func (p *program) transport() mcp.Transport {
	messages, passed := io.Pipe()
	go func() { passed.CloseWithError(sift(p.stdout, passed, p.log)) }()
	return &mcp.IOTransport{Reader: messages, Writer: p.stdin}
}

// sift passes on the lines that are messages. Any other, such as a banner, would end the connection, and goes to the log.
func sift(output io.Reader, messages, log io.Writer) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxResponseBytes)
	for lines.Scan() {
		stray, message := splitLine(lines.Bytes())
		if len(bytes.TrimSpace(stray)) > 0 {
			fmt.Fprintf(log, "%s\n", stray)
		}
		if message != nil {
			if _, err := fmt.Fprintf(messages, "%s\n", message); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errors.New("it sent a line of more than 16 MiB")
	}
	return lines.Err()
}

// splitLine also finds a message behind a banner that had no line ending.
func splitLine(line []byte) (stray, message []byte) {
	if at := bytes.IndexByte(line, '{'); at >= 0 {
		if _, err := jsonrpc.DecodeMessage(line[at:]); err == nil && json.Valid(line[at:]) {
			return line[:at], bytes.TrimSpace(line[at:])
		}
	}
	return line, nil
}

func (p *program) exitsWithin(patience time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(patience):
		return false
	}
}

// stop closes the input, then asks, then kills, as the protocol prescribes.
func (p *program) stop() error {
	p.stdin.Close()
	if !p.exitsWithin(grace) {
		p.terminate()
		if !p.exitsWithin(grace) {
			p.kill()
			p.exitsWithin(5 * grace)
		}
	}
	p.stdout.Close()
	defer p.releaseHome()
	if err := os.RemoveAll(p.home); err != nil {
		return fmt.Errorf("its temporary folder, which may hold credentials, could not be removed: %w", err)
	}
	return nil
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, data...)
	t.data = t.data[max(0, len(t.data)-keptLog):]
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.data)
}
