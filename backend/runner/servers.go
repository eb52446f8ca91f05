package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/network/netguard"
	"keyward/backend/receipt"
	"keyward/backend/runner/mcpclient"
	"keyward/backend/runner/tools"
	"keyward/backend/secret"
	"keyward/backend/secrets"
)

// startServer is the name under which starting an MCP server's program is asked about.
const startServer = "start_mcp_server"

// servers are the MCP sessions that last from one run to the next.
type servers struct {
	mu     sync.Mutex
	byName map[string]*started
	// guarded is set while a goroutine runs guardServers.
	guarded bool
	closing sync.WaitGroup
}

// started is a session, and what it was started from.
type started struct {
	*mcpclient.Session
	command, version string
	// approval is the command line, with its sandbox if it has one.
	approval string
	secrets  []string
	// granted is unset for one that the owner let start once.
	granted bool
}

// end closes the sessions that are over. They are forgotten first, since a program may be slow to stop.
func (s *servers) end(over func(name string, session *started) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.byName, func(name string, session *started) bool {
		ended := session.Ended() || over(name, session)
		if ended {
			s.closing.Go(func() { _ = session.Close() })
		}
		return ended
	})
}

func (s *servers) closeAll() {
	s.end(func(string, *started) bool { return true })
	s.awaitEnds()
}

func (s *servers) awaitEnds() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closing.Wait()
}

func (s *servers) get(name string) *started {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byName[name]
}

func (r *Runner) keepServer(name string, session *started) {
	s := &r.servers
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName == nil {
		s.byName = map[string]*started{}
	}
	if s.byName[name] = session; !s.guarded {
		s.guarded = true
		go r.guardServers()
	}
}

// guardServers ends a server soon after its owner withdraws it, from whichever process. It looks only while one runs.
func (r *Runner) guardServers() {
	for {
		time.Sleep(time.Second)
		r.servers.mu.Lock()
		r.servers.guarded = len(r.servers.byName) > 0
		idle := !r.servers.guarded
		r.servers.mu.Unlock()
		if idle {
			return
		}
		r.endWithdrawnServers()
	}
}

func (r *Runner) endWithdrawnServers() {
	// One that starts while the file is read is newer than what is read.
	r.servers.mu.Lock()
	running := maps.Clone(r.servers.byName)
	r.servers.mu.Unlock()
	state, err := r.Likely()
	if fault.Is(err, fault.InUse) {
		return
	}
	withdrawn := func(string, *started) bool { return true }
	if err == nil {
		withdrawn = r.withdrawnIn(state)
	}
	r.servers.end(func(name string, session *started) bool { return running[name] == session && withdrawn(name, session) })
}

// withdrawnIn gives the test of whether a session has lost its entry, its approval or one of its secrets.
func (r *Runner) withdrawnIn(state *custody.State) func(string, *started) bool {
	grants := r.grants(state)
	return func(name string, session *started) bool {
		server, declared := state.Settings().Server(name)
		wasGranted := session.granted
		approval := config.ApprovalOf(grants.Commands, session.command)
		session.granted = approval != ""
		return !declared || custody.CommandLine(server) != session.command ||
			((wasGranted || session.granted) && approval != session.approval) ||
			grants.Mode == receipt.ReadOnly || slices.ContainsFunc(session.secrets, func(name string) bool {
			_, stored := state.Row(name)
			return !stored
		})
	}
}

// startedFrom notes all that would make a new session differ. Its tokens are not part of that, as it renews them itself.
func startedFrom(state *custody.State, server mcpclient.Server) *started {
	from := &started{command: server.CommandLine(), version: string(server.Covered.Canonical())}
	from.secrets = state.SecretNames(func(row adf.Row) bool { return server.IsGiven(row.Purpose) })
	for _, name := range from.secrets {
		if from.version += name; name != server.SignInName() {
			// A sandboxed program trusts certificates only for the hosts that were tied at its start.
			from.version += state.SecretsDigest(name) + strings.Join(state.Grants().Hosts[name], " ")
		}
	}
	return from
}

// addServers gives this run the tools that the servers have now. One that fails is reported, and the rest go on.
func (r *run) addServers(ctx context.Context, state *custody.State) {
	r.servers.end(r.withdrawnIn(state))
	if r.grants(state).Mode == receipt.ReadOnly { // none of their tools counts as reading
		return
	}
	for _, server := range mcpclient.ServersOf(state.Settings()) {
		session, err := r.connect(ctx, state, server)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			r.tellOfServer(state, "The MCP server "+server.Name+" is not running: "+err.Error()+".", err)
			continue
		}
		for _, offered := range session.Tools() {
			if !slices.ContainsFunc(r.box.Tools, func(tool tools.Tool) bool { return tool.Name == offered.Name }) {
				r.box.Tools = append(r.box.Tools, tools.FromServer(server.Name, watchedSession{session, r, state}, offered))
			}
		}
	}
}

func (r *run) connect(ctx context.Context, state *custody.State, server mcpclient.Server) (_ *mcpclient.Session, err error) {
	if err := server.NotRun(); err != nil {
		return nil, err
	}
	fresh := startedFrom(state, server)
	if old := r.servers.get(server.Name); old != nil {
		if old.version == fresh.version {
			if old.Refresh(ctx); !old.Ended() {
				return old.Session, nil
			}
		}
		r.servers.end(func(name string, _ *started) bool { return name == server.Name })
	}
	var once string
	if !r.mayStart(state, server) {
		if once = r.askToStart(ctx, server); once == "" {
			return nil, errNotApproved
		}
	}
	if state, err = r.State(); err != nil {
		return nil, err
	}
	granted := r.approvalOf(state, server)
	if fresh.approval, fresh.granted = cmp.Or(granted, once), granted != ""; fresh.approval == "" && !server.Remote() {
		return nil, errNotApproved
	}
	r.servers.awaitEnds() // the former program may hold a port or a lock
	if fresh.Session, err = mcpclient.Connect(ctx, server, r.optionsUnder(fresh.approval, state, server)); err != nil {
		return nil, err
	}
	r.keepServer(server.Name, fresh)
	if output := fresh.Log(); output != "" {
		entry := adf.LogEntry{Event: "mcp_output", Target: server.Name, Message: r.box.Redactor(state)(output)}
		_ = r.Write(func(_ *custody.State, work *adf.Work) error { return work.AddLog(entry) }) // the server works without it
	}
	return fresh.Session, nil
}

var errNotApproved = errors.New("you did not approve its command")

func (r *Runner) mayStart(state *custody.State, server mcpclient.Server) bool {
	return server.Remote() || r.approvalOf(state, server) != ""
}

func (r *Runner) optionsFor(state *custody.State, server mcpclient.Server) mcpclient.Options {
	// Only the server's own host may be a local one, and only if its address, which the owner saw, says so.
	guard := r.Network
	guard.AllowLocal = state.Settings().Security.AllowLocalFetch
	guard.Allow = func(address *url.URL) bool {
		own, err := url.Parse(server.URL)
		host := address.Hostname()
		return err == nil && host == own.Hostname() && (netguard.IsLoopbackName(host) || net.ParseIP(host) != nil)
	}
	// The session outlives this state, and its name may by then be another server's.
	requireSame := func(now *custody.State) error {
		if current, declared := now.Settings().Server(server.Name); !declared || custody.CommandLine(current) != server.CommandLine() {
			return fault.New(fault.Failed, "the MCP server's entry has changed meanwhile").WithCode(fault.Changed)
		}
		return nil
	}
	return mcpclient.Options{
		Client: guard.Client(), Cache: r.Source.Profile.Path("mcp-cache"),
		Secrets: func(name string) (secret.Text, bool, error) {
			now, err := r.State()
			if err == nil {
				err = requireSame(now)
			}
			if err != nil {
				return secret.Text{}, false, err
			}
			if _, stored := now.Row(name); !stored {
				return secret.Text{}, false, nil
			}
			value, err := secrets.TakeOne(now,
				secrets.Use{Purpose: secrets.MCP, Server: server.Name, Destination: server.Destination()}, name)
			return value, true, err
		},
		Keep: func(name string, tokens secret.Text) error {
			return r.Source.Apply(nil, func(e *custody.Edit) error {
				if err := requireSame(e.State); err != nil {
					return err
				}
				return agent.PutSecret(e, name, tokens)
			})
		},
	}
}

func (r *Runner) unapprovedCommands(state *custody.State) []string {
	commands := []string{}
	for _, server := range mcpclient.ServersOf(state.Settings()) {
		if server.NotRun() == nil && !r.mayStart(state, server) {
			commands = append(commands, server.CommandLine())
		}
	}
	return commands
}
