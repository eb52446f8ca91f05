package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/keyproxy"
	"keyward/backend/launch"
	"keyward/backend/secret"
	"keyward/backend/secrets"
	"keyward/internal/advice"
)

// proxied is a proxy that serves no listener yet, and what its program is given.
type proxied struct {
	*keyproxy.Proxy
	// variables hold placeholders, and the values that were exposed.
	variables   []string
	supervision launch.Supervision
}

// proxyFor makes a program's proxy, which the caller closes. It is open where only the program can reach it.
func (c *cli) proxyFor(a *agent.Agent, plan *launch.Plan, program string, chosen execFlags, open bool) (*proxied, error) {
	names := plan.Secrets()
	for _, name := range chosen.exposed {
		if !slices.Contains(names, name) {
			return nil, fault.New(fault.Usage, "--expose names %.200q, which is not a secret that the program is given", name).
				WithHint("Write the secret's name, not the variable's, and choose it with --all, --env or --env-file.")
		}
	}
	proxy, err := keyproxy.New(keyproxy.Options{
		Source: a.Source(), Allow: chosen.allowed, Program: program, Open: open, ByOwner: true, Tell: c.tellOfProxy,
		Secrets: slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(chosen.exposed, name) }),
	})
	if err != nil {
		return nil, err
	}
	made := &proxied{Proxy: proxy}
	if err := c.fillIn(made, a, plan, program, chosen); err != nil {
		c.closeProxy(proxy)
		return nil, err
	}
	c.warnOfUseless(proxy)
	return made, nil
}

func (c *cli) fillIn(p *proxied, a *agent.Agent, plan *launch.Plan, program string, chosen execFlags) (err error) {
	var exposed, values []secret.Text
	if len(chosen.exposed) > 0 {
		exposed, err = a.SecretsFor(program, chosen.exposed)
	}
	if c.tell(a.TakeReport()); err != nil {
		return err
	}
	for _, name := range plan.Secrets() {
		if at := slices.Index(chosen.exposed, name); at >= 0 {
			values = append(values, exposed[at])
		} else {
			values = append(values, secret.Hide(p.Placeholder(name)))
		}
	}
	if chosen.mask {
		p.supervision.Filter = p.Patterns().Then(secrets.PatternsOf(exposed...)).Writer
	}
	var leftOut []string
	p.variables, leftOut, err = plan.Variables(values)
	c.warnOfLeftOut(leftOut)
	return err
}

func (c *cli) warnOfUseless(proxy *keyproxy.Proxy) {
	untied, neverSent := proxy.Useless()
	if len(untied) > 0 {
		c.warn("these are tied to no host, so their placeholders go nowhere: %s. To tie one, run `keyward permit host FILE NAME URL`.",
			strings.Join(untied, ", "))
	}
	if len(neverSent) > 0 {
		c.warn("a program must read these itself, so their placeholders will not do: %s.", strings.Join(neverSent, ", "))
	}
	if len(untied)+len(neverSent) > 0 {
		c.say("To give the program a real value, such as a port or a database's address, add --expose NAME.")
	}
}

func (c *cli) tellOfProxy(err error) {
	c.say("%s", strings.TrimSpace("keyward: "+err.Error()+". "+advice.For(err)))
	if term.IsTerminal(int(os.Stderr.Fd())) {
		_, _ = os.Stderr.WriteString("\r") // it is raw while the program has a terminal of its own
	}
}

func (c *cli) closeProxy(proxy *keyproxy.Proxy) {
	if err := proxy.Close(); err != nil {
		c.warn("some uses are missing from the record: %s", err)
	}
}

// execWithProxy runs the program unconfined, so the proxy's port is open to every user of the computer, and asks for a token.
func (c *cli) execWithProxy(a *agent.Agent, plan *launch.Plan, program *exec.Cmd, chosen execFlags) (launch.Exit, error) {
	proxy, err := c.proxyFor(a, plan, program.Args[0], chosen, false)
	if err != nil {
		return launch.Exit{}, err
	}
	defer c.closeProxy(proxy.Proxy)
	folder, remove, err := launch.Scratch()
	if err != nil {
		return launch.Exit{}, err
	}
	defer remove()
	bundle := filepath.Join(folder, "certificates.pem")
	if err := os.WriteFile(bundle, proxy.Bundle(), 0o600); err != nil {
		return launch.Exit{}, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return launch.Exit{}, err
	}
	c.warn("--proxy alone is no boundary: the program runs as you, and can go around the proxy and read your keys. " +
		"To confine it, add --sandbox DIR.")
	go func() { _ = proxy.Serve(listener) }() // the program reports a proxy that is gone
	program.Env = launch.Environment(append(proxy.variables, proxy.Environment(listener.Addr().String(), bundle)...))
	return launch.Supervise(program, proxy.supervision)
}
