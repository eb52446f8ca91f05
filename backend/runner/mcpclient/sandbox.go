package mcpclient

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"keyward/backend/config"
	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/keyproxy"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// Confinement has a program run in the sandbox, or not at all.
type Confinement struct {
	config.Sandbox
	// Proxy names the agent, and the secrets of which the program gets only placeholders.
	Proxy keyproxy.Options
	// Needs are what the program is known to lack, and are told when it fails.
	Needs []Need
}

// jail is a session's sandbox, which lasts when its program is started again.
type jail struct {
	*Confinement
	server Server
	proxy  *keyproxy.Proxy
	cache  string

	mu      sync.Mutex
	refused []error
}

func (s *Session) confine() (err error) {
	j := &jail{Confinement: s.options.Sandbox, server: s.server, cache: s.options.Cache}
	for _, file := range s.server.Files {
		if need := s.server.fileNeed(file.Path); slices.ContainsFunc(j.Needs, func(other Need) bool { return other.Text == need.Text }) {
			return s.server.explain(fault.New(fault.Refused, "%s cannot start", s.server.label()), nil, []Need{need})
		}
	}
	options := j.Proxy
	options.Allow, options.Program, options.Open, options.Tell = j.Hosts, s.server.ProgramName(), confine.PrivateProxy, j.note
	if j.proxy, err = keyproxy.New(options); err != nil {
		return err
	}
	exposed := s.options.Secrets
	s.jail, s.options.Secrets = j, func(name string) (secret.Text, bool, error) {
		if slices.Contains(options.Secrets, name) {
			return secret.Hide(j.proxy.Placeholder(name)), true, nil
		}
		for _, wanted := range j.server.Secrets() {
			if slices.Contains(wanted.Names, name) && slices.Contains(j.Exposed, wanted.Variable+wanted.File) {
				return exposed(name)
			}
		}
		return secret.Text{}, false, nil
	}
	return nil
}

func (j *jail) close() {
	if j != nil {
		_ = j.proxy.Close() // a use that cannot be recorded has already been refused
	}
}

func (j *jail) note(refusal error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.refused = append(j.refused, refusal)
}

// Hindrance says what the sandbox has refused since it was last asked, and what to allow. After a failure it also names what
// the program is known to lack. It is nil if there is nothing to say.
func (s *Session) Hindrance(failed bool) error {
	if told := s.hindered(fault.New(fault.Refused, "%s runs in the sandbox", s.server.label()), failed); told.Cure != nil {
		return told
	}
	return nil
}

func (s *Session) hindered(failure *fault.Error, failed bool) *fault.Error {
	j := s.jail
	if j == nil {
		return failure
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	refused, needs := j.refused, j.Needs
	if j.refused = nil; !failed {
		needs = nil
	}
	return s.server.explain(failure, refused, needs)
}

func (s Server) explain(failure *fault.Error, refused []error, needs []Need) *fault.Error {
	const most = 4
	var all []Need
	for _, refusal := range refused[:min(len(refused), most)] {
		all = append(all, s.needOf(fault.From(refusal)))
	}
	for _, need := range append(all, needs[:min(len(needs), most)]...) {
		failure.Message += "; " + need.Text
		failure = failure.WithCure(need.Cure.Goal, "mcp sandbox", need.Cure.Arguments)
	}
	return failure
}

// needOf turns the proxy's advice, which is for all of an agent's programs, into that for this one.
func (s Server) needOf(refusal *fault.Error) Need {
	if cure := refusal.Cure; cure != nil {
		switch origin := cure.Arguments[strings.LastIndexByte(cure.Arguments, ' ')+1:]; cure.Action {
		case "permit connection":
			return s.need("it was kept from "+origin, "let it reach that", "--allow "+origin)
		case "permit host":
			return s.need(refusal.Message, "tie it", "--tie VAR="+origin)
		}
	}
	return s.need(refusal.Message, "see what it may use", "")
}

// path is the program's PATH. The sandbox shows each folder on it, so of those that the server's own settings add, it keeps only
// the ones that are named as folders of programs, or are allowed anyway.
func (j *jail) path(owners, own string) string {
	given := slices.Concat(j.Folders, j.Reads)
	kept := slices.DeleteFunc(filepath.SplitList(own), func(folder string) bool {
		holdsPrograms := slices.Contains([]string{"bin", "shims"}, filepath.Base(folder))
		return !holdsPrograms && !slices.Contains(filepath.SplitList(owners), folder) && !confine.Shows(given, folder)
	})
	return strings.Join(append(kept, "/usr/bin"), string(filepath.ListSeparator))
}

// start gives the program its temporary home as the sandbox's folder, so that it finds its credential files.
func (j *jail) start(p *program, words, environment []string, ownersPath string, stdin, stdout *os.File) error {
	home, _ := filepath.EvalSymlinks(p.home) // the sandbox refuses one that is gone
	spec := confine.Spec{
		Command: words, Environment: slices.DeleteFunc(slices.Clone(environment), isInherited),
		Path: j.path(ownersPath, pathIn(environment)), Cache: j.cache,
		Folder: home, Writable: j.Folders, Readable: j.Reads, Granted: true,
		Profile: j.Proxy.Source.Profile.Home, Hidden: []string{j.Proxy.Source.Path},
		Stdin: stdin, Stdout: stdout, Stderr: p.log, Proxy: j.proxy.ForSandbox(),
		// It serves for as long as its agent runs.
		Limits: confine.Limits{Time: 100 * 365 * 24 * time.Hour, Output: math.MaxInt64},
	}
	err := j.makeCache()
	var process *confine.Process
	ctx, kill := context.WithCancel(context.Background())
	if err == nil {
		process, err = confine.Start(ctx, spec)
	}
	if err != nil {
		kill()
		return unstarted{fault.From(err)}
	}
	p.kill, p.terminate = kill, func() { _ = process.Signal(syscall.SIGTERM) }
	go func() {
		result, err := process.Wait()
		kill()
		_, _ = stdin.Close(), stdout.Close()
		for _, note := range result.Notes {
			fmt.Fprintln(p.log, "keyward:", note)
		}
		switch p.status = fmt.Sprint("exit status ", result.Status.ExitStatus()); {
		case err != nil:
			p.status = err.Error()
		case result.Status.Signaled():
			p.status = "signal: " + result.Status.Signal().String()
		}
		close(p.exited)
	}()
	return nil
}

// unstarted is the sandbox's own failure, whose advice is kept.
type unstarted struct{ cause *fault.Error }

func (u unstarted) Error() string { return u.cause.Error() }

// isInherited is true of the variables that would name things outside the sandbox.
func isInherited(variable string) bool {
	return strings.HasPrefix(variable, "PATH=") || strings.HasPrefix(variable, "SSL_CERT_DIR=")
}

func (j *jail) makeCache() error {
	if j.cache == "" {
		return nil
	}
	return os.MkdirAll(j.cache, 0o700)
}

func (s *Session) unconfinable(cause *fault.Error) error {
	failure := fault.New(cause.Kind, "%s could not start: %s", s.server.label(), s.quote(cause)).WithHint("%s", cause.Hint)
	return failure.WithCure("change its sandbox", "mcp sandbox", "FILE", text.Pasteable(s.server.Name, "NAME"))
}
