package runner

import (
	"context"
	"slices"
	"strings"

	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/keyproxy"
	"keyward/backend/reach"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/mcpclient"
)

// approvalOf is empty for a program that is not approved.
func (r *Runner) approvalOf(state *custody.State, server mcpclient.Server) string {
	return config.ApprovalOf(r.grants(state).Commands, server.CommandLine())
}

// askToStart offers the sandbox where it works. It gives the approval, which is empty if the owner refuses.
func (r *run) askToStart(ctx context.Context, server mcpclient.Server) (approval string) {
	approval, reason := server.CommandLine(), "This starts a program on this computer, outside any sandbox. It can do whatever you can."
	if confine.Probe(ctx) == nil {
		approval = server.UsualSandbox(r.Source.Profile.Home).Approval(approval)
		reason = "This starts a program in the sandbox. It gets placeholders for its keys, and none of your files beyond those listed."
	}
	question := gate.Question{Tool: startServer, Caller: gate.Model, Arguments: approval, MayGrant: true, Reasons: []string{reason}}
	if r.ask(ctx, question, agent.Grant{Kind: agent.CommandGrant, Value: approval}) == gate.Deny {
		return ""
	}
	return approval
}

// optionsUnder has a program start in the sandbox that its approval names.
func (r *Runner) optionsUnder(approval string, state *custody.State, server mcpclient.Server) mcpclient.Options {
	options := r.optionsFor(state, server)
	_, box := config.ParseApproval(approval)
	if box == nil {
		return options
	}
	proxy := keyproxy.Options{Source: r.Source, Network: r.Network}
	for _, key := range server.Keys(state) {
		if !slices.Contains(box.Exposed, key.Name) {
			proxy.Secrets = append(proxy.Secrets, key.Secret)
		}
	}
	options.Sandbox = &mcpclient.Confinement{Sandbox: *box, Proxy: proxy, Needs: server.Needs(state, *box)}
	// What it leaves in a cache must never be run by another program.
	options.Cache = r.Source.Profile.Path("mcp-cache", "sandboxed", reach.Digest([]byte(string(state.DID)+" "+server.CommandLine())))
	return options
}

// watchedSession tells the owner what the sandbox refused during a call, since programs hide that.
type watchedSession struct {
	*mcpclient.Session
	run   *run
	state *custody.State
}

func (w watchedSession) Call(ctx context.Context, tool, argsJSON string) (result string, isError bool, err error) {
	result, isError, err = w.Session.Call(ctx, tool, argsJSON)
	if hindrance := w.Hindrance(ctx.Err() == nil && (isError || err != nil)); hindrance != nil {
		w.run.tellOfServer(w.state, "T"+strings.TrimPrefix(hindrance.Error(), "t")+".", hindrance)
	}
	return result, isError, err
}

func (r *run) tellOfServer(state *custody.State, sentence string, cause error) {
	r.emit(Event{Kind: NoticeEvent, Text: r.box.Redactor(state)(sentence), Cure: fault.From(cause).Cure})
}
