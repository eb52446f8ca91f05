package runner

import (
	"context"
	"slices"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/runner/mcpclient"
	"keyward/backend/runner/mcpsetup"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

// TestedServer is what a server said of itself. All its text is the server's own.
type TestedServer struct {
	// Tools are named as the model sees them.
	Tools    []string `json:"tools"`
	Protocol string   `json:"protocol"`
	// Log is what a program wrote beside its messages.
	Log string `json:"log"`
	// Hindrance says what its sandbox refused it, or is known to lack, though it started.
	Hindrance *mcpclient.Need `json:"hindrance,omitempty"`
}

func (r *Runner) serverNamed(name string) (*custody.State, mcpclient.Server, error) {
	state, err := r.State()
	if err != nil {
		return nil, mcpclient.Server{}, err
	}
	declared := mcpclient.ServersOf(state.Settings())
	at := slices.IndexFunc(declared, func(server mcpclient.Server) bool { return server.Name == name })
	if at < 0 {
		return nil, mcpclient.Server{}, mcpsetup.NoSuchServer(name)
	}
	return state, declared[at], declared[at].NotRun()
}

// TestServer starts or reaches a server, lists its tools, and ends it again. It starts no program that is not approved.
func (r *Runner) TestServer(ctx context.Context, name string) (TestedServer, error) {
	state, server, err := r.serverNamed(name)
	if err != nil {
		return TestedServer{}, err
	}
	approval := r.approvalOf(state, server)
	if approval == "" && !server.Remote() {
		return TestedServer{}, fault.New(fault.Usage, "you have not approved this command: %s", text.Shorten(server.CommandLine(), 2000)).
			WithCure("approve it", "mcp sandbox", "FILE", text.Pasteable(name, "NAME"), "--on").
			WithCure("approve it with no sandbox", "permit command", "FILE", "LINE")
	}
	session, err := mcpclient.Connect(ctx, server, r.optionsUnder(approval, state, server))
	if err != nil {
		return TestedServer{}, err
	}
	tested := TestedServer{Tools: []string{}, Protocol: session.Protocol()}
	for _, tool := range session.Tools() {
		tested.Tools = append(tested.Tools, tool.Name)
	}
	err = session.Close()
	if hindrance := session.Hindrance(true); hindrance != nil {
		tested.Hindrance = &mcpclient.Need{Text: secrets.Redactor(state)(hindrance.Error()), Cure: *fault.From(hindrance).Cure}
	}
	tested.Log = secrets.Redactor(state)(session.Log())
	return tested, err
}

// SignIn has the owner sign in to a remote server, at the page that show opens. clientID may be empty.
func (r *Runner) SignIn(ctx context.Context, name, clientID string, show func(address string)) error {
	state, server, err := r.serverNamed(name)
	if err != nil {
		return err
	}
	if !state.CredentialsOpen() && !state.Locked() {
		return state.ClosedError()
	}
	return mcpclient.SignIn(ctx, server, r.optionsFor(state, server), clientID, show)
}
