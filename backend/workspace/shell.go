package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"keyward/backend/agent"
	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/keyproxy"
	"keyward/backend/launch"
	"keyward/backend/secret"
)

const (
	// maxCommand is what Linux takes as one argument.
	maxCommand = 128<<10 - 1
	maxNotes   = 20
)

// Exec gives each command a sandbox of its own, unless the workspace is native.
func (f *Folder) Exec(ctx context.Context, command Command, streams Streams) (Ended, error) {
	if err := f.Info().Allow(Exec); err != nil {
		return Ended{}, err
	}
	argv, err := command.words()
	if err != nil {
		return Ended{}, err
	}
	if err := f.requireInPlace(); err != nil {
		return Ended{}, err
	}
	defer f.forgetRules()
	limit := confine.Limits{}.OrDefaults().Time
	limit = time.Duration(bounded(command.Seconds, int(limit.Seconds()))) * time.Second
	tooLong := fault.New(fault.Refused, "the command was ended at its limit of %s", confine.Span(limit))
	ctx, cancel := context.WithTimeoutCause(ctx, limit, tooLong)
	defer cancel()
	if f.Info().Sandboxed {
		return f.execConfined(ctx, argv, streams)
	}
	return f.execNative(ctx, argv, streams)
}

// requireInPlace is for a shell, which goes by the folder's name.
func (f *Folder) requireInPlace() error {
	opened, _ := f.root.Stat(".")
	if named, err := os.Stat(f.options.Folder); err != nil || !os.SameFile(opened, named) {
		return fault.New(fault.Failed, "%s was moved or replaced", f.options.Folder).WithCode(fault.Changed)
	}
	return nil
}

func (c Command) words() ([]string, error) {
	switch whole := c.Line + strings.Join(c.Argv, " "); {
	case strings.TrimSpace(whole) == "" || (c.Line != "" && len(c.Argv) > 0):
		return nil, fault.New(fault.Usage, "a command is one line for the shell, or a program with its arguments")
	case len(whole) > maxCommand || strings.ContainsRune(whole, 0):
		return nil, fault.New(fault.Usage, "a command has under 128 KiB, and no NUL byte")
	case c.Line == "":
		return c.Argv, nil
	case runtime.GOOS == "windows":
		return []string{"powershell.exe", "-NoProfile", "-NonInteractive", "-Command", c.Line}, nil
	}
	if _, err := os.Stat("/bin/bash"); err == nil { // models write for it
		return []string{"/bin/bash", "-c", c.Line}, nil
	}
	return []string{"/bin/sh", "-c", c.Line}, nil
}

// unattended keep programs from waiting for a person.
func unattended() []string {
	return []string{"TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0"}
}

func (f *Folder) execNative(ctx context.Context, argv []string, streams Streams) (Ended, error) {
	// The owner's other variables may hold keys.
	const inherited = "PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE TZ TMPDIR XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME " +
		"GOROOT GOPATH GOCACHE GOMODCACHE CARGO_HOME RUSTUP_HOME JAVA_HOME VIRTUAL_ENV SSL_CERT_FILE SSL_CERT_DIR GIT_CONFIG_GLOBAL " +
		"PATHEXT COMSPEC USERPROFILE APPDATA LOCALAPPDATA TEMP TMP"
	if argv = slices.Clone(argv); filepath.Base(argv[0]) != argv[0] && !filepath.IsAbs(argv[0]) {
		argv[0] = filepath.Join(f.options.Folder, argv[0])
	}
	cmd, err := launch.Find(argv)
	if err != nil {
		return Ended{}, err
	}
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = f.options.Folder, unattended(), streams.Stdin, streams.Stdout, streams.Stderr
	for name := range strings.FieldsSeq(inherited) {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	exit, err := launch.RunTree(ctx, cmd)
	return Ended{Code: exit.Code}, err
}

func (f *Folder) execConfined(ctx context.Context, argv []string, streams Streams) (ended Ended, err error) {
	spec, told := f.options.spec(), &notebook{}
	spec.Command, spec.Environment, spec.Granted = argv, unattended(), true
	spec.Stdin, spec.Stdout, spec.Stderr = streams.Stdin, streams.Stdout, streams.Stderr
	defer func() { ended.Notes = told.all() }()
	if f.options.Agent != nil {
		proxy, variables, err := f.proxy(argv[0], told.failure)
		if err != nil {
			return ended, err
		}
		defer func() { told.failure(proxy.Close()) }()
		spec.Proxy, spec.Environment = proxy.ForSandbox(), append(spec.Environment, variables...)
	}
	process, err := confine.Start(ctx, spec)
	if err != nil {
		return ended, err
	}
	result, err := process.Wait()
	if ended.Code = result.Status.ExitStatus(); result.Status.Signaled() {
		ended.Code = 128 + int(result.Status.Signal())
	}
	for _, note := range result.Notes {
		told.add(Note{Text: note})
	}
	return ended, err
}

// tiedPlan gives a variable to each secret that is tied to a host, and is named as one.
func tiedPlan(state *custody.State) *launch.Plan {
	var tied []agent.Secret
	hosts := state.Grants().Hosts
	for _, row := range state.Secrets() {
		if len(hosts[row.Purpose]) > 0 && state.Opens(row) {
			tied = append(tied, agent.Secret{Name: row.Purpose, CodeAccess: row.CodeAccess})
		}
	}
	plan := &launch.Plan{}
	plan.AddAll(tied)
	return plan
}

// Placeholders names the variables in which an agent's sandboxed shell finds a placeholder for a secret.
func Placeholders(state *custody.State) []string { return tiedPlan(state).Secrets() }

func (f *Folder) proxy(program string, tell func(error)) (_ *keyproxy.Proxy, variables []string, _ error) {
	state, err := f.options.Agent.State()
	if err != nil {
		return nil, nil, err
	}
	plan := tiedPlan(state)
	proxy, err := keyproxy.New(keyproxy.Options{
		Source: f.options.Agent.Source, Secrets: plan.Secrets(), Program: filepath.Base(program), Open: confine.PrivateProxy, Tell: tell,
	})
	if err != nil {
		return nil, nil, err
	}
	var placeholders []secret.Text
	for _, name := range plan.Secrets() {
		placeholders = append(placeholders, secret.Hide(proxy.Placeholder(name)))
	}
	if variables, _, err = plan.Variables(placeholders); err != nil {
		return nil, nil, errors.Join(err, proxy.Close())
	}
	return proxy, variables, nil
}

// notebook gathers a command's notes. The proxy's are bounded, since a program can cause any number.
type notebook struct {
	mu    sync.Mutex
	notes []Note
}

func (n *notebook) add(note Note) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.notes = append(n.notes, note)
}

func (n *notebook) failure(err error) {
	if err != nil && len(n.all()) < maxNotes {
		n.add(Note{Text: strings.TrimSpace(err.Error() + ". " + fault.From(err).Hint), Cure: fault.From(err).Cure})
	}
}

func (n *notebook) all() []Note {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.notes)
}
