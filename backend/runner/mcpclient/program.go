package mcpclient

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// grace is how long a program gets for each step of ending.
	grace = time.Second
	// Far more is kept than is shown, so that a secret is redacted before it is cut.
	keptStderr = 64 << 10
)

// program is a running stdio server, with a home folder of its own.
type program struct {
	home          string
	stdin, stdout *os.File
	stderr        tail
	group         group
	// exited closes once status is set and the rest of the group is killed.
	exited chan struct{}
	status string
}

func start(s Server, c *credentials) (_ *program, err error) {
	p := &program{exited: make(chan struct{})}
	if p.home, err = os.MkdirTemp("", "keyward-mcp-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.stdin.Close()
			p.stdout.Close()
			os.RemoveAll(p.home)
		}
	}()
	for path, content := range c.files {
		path = inHome(p.home, path)
		if err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return nil, err
		}
	}

	cmd := p.command(s, c)
	// The pipes are not cmd's, which Wait would close with the last answer unread.
	var childIn, childOut *os.File
	if childIn, p.stdin, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer childIn.Close()
	if p.stdout, childOut, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer childOut.Close()
	cmd.Stdin, cmd.Stdout = childIn, childOut
	if p.group, err = startGroup(cmd); err != nil {
		return nil, err
	}
	go p.reap(cmd)
	return p, nil
}

func (p *program) command(s Server, c *credentials) *exec.Cmd {
	cmd := exec.Command(s.words[0], s.words[1:]...)
	for i, word := range cmd.Args {
		if i > 0 && s.isCredentialFile(word) {
			cmd.Args[i] = inHome(p.home, word)
		}
	}
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = p.home, &p.stderr, grace/4
	cmd.Env = append(systemEnv(p.home), "PATH="+os.Getenv("PATH"), "HOME="+p.home)
	for name, value := range c.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func (p *program) reap(cmd *exec.Cmd) {
	_ = cmd.Wait()
	// At once, because the group's number may later be another's.
	p.group.release()
	p.status = cmd.ProcessState.String()
	close(p.exited)
	// A process that left the group may still hold the pipe open.
	time.AfterFunc(grace, func() { p.stdout.Close() })
}

func (p *program) transport() mcp.Transport {
	return &mcp.IOTransport{Reader: p.stdout, Writer: p.stdin}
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
		p.group.terminate()
		if !p.exitsWithin(grace) {
			p.group.kill()
			p.exitsWithin(5 * grace)
		}
	}
	p.stdout.Close()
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
	t.data = t.data[max(0, len(t.data)-keptStderr):]
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.data)
}
