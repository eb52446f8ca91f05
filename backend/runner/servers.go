package runner

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"sync"

	"keyward/backend/agent"
	"keyward/backend/internal/custody"
	"keyward/backend/network/netguard"
	"keyward/backend/receipt"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/mcpclient"
	"keyward/backend/runner/tools"
	"keyward/backend/secret"
	"keyward/backend/secrets"
)

// startServer is the name under which starting an MCP server's program is asked about.
const startServer = "start_mcp_server"

// servers are the MCP sessions that last from one run to the next.
type servers struct {
	mu       sync.Mutex
	sessions map[serverKey]*mcpclient.Session
}

// serverKey changes with anything that a session was started from.
type serverKey struct {
	name, command, secrets string
	// granted is unset for one that the owner let start once.
	granted bool
}

func (s *servers) keepOnly(wanted []serverKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, session := range s.sessions {
		if !slices.Contains(wanted, key) || session.Ended() {
			_ = session.Close()
			delete(s.sessions, key)
		}
	}
}

func (s *servers) closeAll() { s.keepOnly(nil) }

func (s *servers) get(key serverKey) *mcpclient.Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sessions[key]
}

func (s *servers) put(key serverKey, session *mcpclient.Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions == nil {
		s.sessions = map[serverKey]*mcpclient.Session{}
	}
	s.sessions[key] = session
}

// addServers gives this run the tools of the servers that may run. One that fails is reported, and the rest go on.
func (r *run) addServers(ctx context.Context, state *custody.State) {
	grants, declared := r.grants(state), mcpclient.ServersOf(state.Settings())
	if grants.Mode == receipt.ReadOnly { // none of their tools counts as reading
		declared = nil
	}
	keys := make([]serverKey, len(declared))
	for i, server := range declared {
		keys[i] = serverKey{server.Name, server.CommandLine(), fmt.Sprint(server.Secrets(), state.SecretsDigest("mcp:")), slices.Contains(grants.Commands, server.CommandLine())}
	}
	r.servers.keepOnly(keys)
	for i, server := range declared {
		session, err := r.connect(ctx, state, server, keys[i])
		if err != nil {
			r.notice(r.box.Redactor(state)("The MCP server " + server.Name + " is not running: " + err.Error() + "."))
			continue
		}
		for _, offered := range session.Tools() {
			if !slices.ContainsFunc(r.box.Tools, func(tool tools.Tool) bool { return tool.Name == offered.Name }) {
				r.box.Tools = append(r.box.Tools, tools.FromServer(server.Name, session, offered))
			}
		}
	}
}

func (r *run) connect(ctx context.Context, state *custody.State, server mcpclient.Server, key serverKey) (*mcpclient.Session, error) {
	if session := r.servers.get(key); session != nil {
		return session, nil
	}
	if err := server.NotRun(); err != nil {
		return nil, err
	}
	if !server.Remote() && !key.granted {
		question := gate.Question{
			Tool: startServer, Caller: gate.Model, Arguments: key.command, MayGrant: true,
			Reasons: []string{"This starts a program on this computer, outside any sandbox. It can do whatever you can."},
		}
		answer := r.ask(ctx, question, agent.Grant{Kind: agent.CommandGrant, Value: key.command})
		if key.granted = answer == gate.Always; answer == gate.Deny {
			return nil, errNotApproved
		}
	}
	// A server may be a local one only if its address, which the owner saw in the review, says so.
	guard := r.Network
	guard.AllowLocal = state.Settings().Security.AllowLocalFetch
	guard.Allow = func(address *url.URL) bool {
		return netguard.IsLoopbackName(address.Hostname()) || net.ParseIP(address.Hostname()) != nil
	}
	session, err := mcpclient.Connect(ctx, server, func(name string) (secret.Text, bool, error) {
		if _, stored := state.Row(name); !stored {
			return secret.Text{}, false, nil
		}
		value, err := secrets.TakeOne(state, secrets.Use{Purpose: secrets.MCP, Server: server.Name, Destination: server.Destination()}, name)
		return value, true, err
	}, guard.Client())
	if err == nil {
		r.servers.put(key, session)
	}
	return session, err
}

var errNotApproved = errors.New("you did not approve its command")

func (r *Runner) unapprovedCommands(state *custody.State) []string {
	commands := []string{}
	for _, server := range mcpclient.ServersOf(state.Settings()) {
		if server.NotRun() == nil && !server.Remote() && !slices.Contains(r.grants(state).Commands, server.CommandLine()) {
			commands = append(commands, server.CommandLine())
		}
	}
	return commands
}
