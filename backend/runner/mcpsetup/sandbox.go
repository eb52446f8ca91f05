package mcpsetup

import (
	"context"
	"os"
	"slices"
	"strings"

	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/network/netguard"
	"keyward/backend/receipt"
	"keyward/backend/runner/mcpclient"
)

const maxAllowances = 100

// Confinement is the owner's choice of where a program runs. With the zero value it runs where it did, and a new one in the
// sandbox if that works here.
type Confinement struct {
	// Sandbox is on, off or empty. Any of the fields below implies on.
	Sandbox string `json:"sandbox"`
	// Allow is as a person types it, and is added to what the program has.
	Allow config.Sandbox `json:"allow"`
	Ties  []Tie          `json:"ties"`
	// Withdraw takes away what Allow and Ties name. Exact makes them all that it has.
	Withdraw bool `json:"withdraw"`
	Exact    bool `json:"exact"`
}

// Tie lets the key proxy send one of a server's keys to a host.
type Tie struct {
	Variable string `json:"variable"`
	Host     string `json:"host"`
}

// Sandboxed describes a program's sandbox.
type Sandboxed struct {
	config.Sandbox
	Keys  []mcpclient.Key  `json:"keys"`
	Ties  []Tie            `json:"ties"`
	Needs []mcpclient.Need `json:"needs"`
	// Refused are the hosts that it has been kept from on this computer.
	Refused []string `json:"refused"`
}

func (c Confinement) count() int {
	return len(c.Allow.Hosts) + len(c.Allow.Folders) + len(c.Allow.Reads) + len(c.Allow.Exposed) + len(c.Ties)
}

// IsChosen is false if the owner has said nothing.
func (c Confinement) IsChosen() bool { return c.Sandbox != "" || c.count() > 0 }

func clientOf(state *custody.State, name string) (mcpclient.Server, error) {
	for _, server := range mcpclient.ServersOf(state.Settings()) {
		if server.Name == name {
			return server, nil
		}
	}
	return mcpclient.Server{}, NoSuchServer(name)
}

func sandboxOf(state *custody.State, server config.Server) (box *config.Sandbox, approved bool) {
	approval := config.ApprovalOf(state.Grants().Commands, custody.CommandLine(server))
	_, box = config.ParseApproval(approval)
	return box, approval != ""
}

// SandboxOf describes the sandbox that a program has, or else the one that it would get.
func SandboxOf(source agent.Source, name string) (*Sandboxed, error) {
	state, err := source.Read()
	if err != nil {
		return nil, err
	}
	server, err := clientOf(state, name)
	if err != nil {
		return nil, err
	}
	box, _ := sandboxOf(state, server.Server)
	if box == nil {
		_, box = config.ParseApproval(server.UsualSandbox(state.Home().Home).Approval(""))
	}
	return describeSandbox(state, server, *box), nil
}

func describeSandbox(state *custody.State, server mcpclient.Server, box config.Sandbox) *Sandboxed {
	described := &Sandboxed{box, append([]mcpclient.Key{}, server.Keys(state)...), []Tie{}, server.Needs(state, box), []string{}}
	grants := state.Grants()
	reached := slices.Concat(box.Hosts, grants.Connections)
	for _, key := range described.Keys {
		for _, stored := range grants.Hosts[key.Secret] {
			origin := receipt.ParseTie(stored).Origin
			if reached = append(reached, origin); !slices.Contains(described.Ties, Tie{key.Name, origin}) {
				described.Ties = append(described.Ties, Tie{key.Name, origin})
			}
		}
	}
	refusals, _ := state.Home().Refusals(state.DID) // they are only suggestions
	for _, refusal := range slices.Backward(refusals) {
		if refusal.Program == server.ProgramName() && !slices.Contains(reached, refusal.Origin) && len(described.Refused) < maxAllowances {
			described.Refused, reached = append(described.Refused, refusal.Origin), append(reached, refusal.Origin)
		}
	}
	return described
}

// Confine approves a server's command to run as is chosen. shown, if set, is the command line that the owner saw.
func Confine(source agent.Source, name, shown string, chosen Confinement) (agent.Report, error) {
	return changeServer(source, name, func(e *custody.Edit, server config.Server) error {
		if shown != "" && shown != custody.CommandLine(server) {
			return fault.New(fault.Failed, "the server's command has changed since it was shown").WithCode(fault.Changed)
		}
		former, approved := sandboxOf(e.State, server)
		if !approved {
			e.Note("Its command is now approved: %.2000s", custody.CommandLine(server))
		}
		return approve(e, chosen, approving{server.Name, former, approved})
	})
}

// approving is a server to approve, with how it ran before this edit.
type approving struct {
	name     string
	former   *config.Sandbox
	approved bool
}

// approve is called once in an edit, whose Grants are those that it began with.
func approve(e *custody.Edit, chosen Confinement, servers ...approving) error {
	grants := e.Grants()
	for _, one := range servers {
		server, err := clientOf(e.State, one.name)
		switch {
		case err != nil:
			return err
		case server.Remote() && len(servers) == 1 && chosen.count() > 0:
			return fault.New(fault.Usage, "a remote server starts no program, and so has no sandbox")
		case server.Remote():
			continue
		}
		box, err := chosen.sandboxFor(e, server, one)
		if err == nil && box != nil {
			err = chosen.tie(e, &grants, server)
		}
		if err != nil {
			return err
		}
		line := server.CommandLine()
		grants.Commands = slices.DeleteFunc(grants.Commands, func(approval string) bool { return config.ApprovedLine(approval) == line })
		grants.Commands = append(grants.Commands, box.Approval(line))
		e.Log("permissions_changed", "", "Allowed the command %.200s", box.Approval(line))
	}
	e.SetGrants(grants)
	return nil
}

// sandboxFor gives nil for none. One that the program had is never given up unasked, even where it cannot start.
func (c Confinement) sandboxFor(e *custody.Edit, server mcpclient.Server, before approving) (*config.Sandbox, error) {
	switch {
	case c.Sandbox != "" && c.Sandbox != "on" && c.Sandbox != "off":
		return nil, fault.New(fault.Usage, "the sandbox is on or off")
	case c.Sandbox == "off" && c.count() > 0:
		return nil, fault.New(fault.Usage, "hosts, folders and keys are limited only in the sandbox")
	case c.Sandbox == "off" || (!c.IsChosen() && before.approved && before.former == nil):
		return nil, nil
	}
	box := before.former
	if box == nil {
		if err := confine.Probe(context.Background()); err != nil && c.IsChosen() {
			return nil, err
		} else if err != nil {
			e.Note("%.100s runs with all your rights, since the sandbox does not work here. %s", server.Name, fault.From(err).Hint)
			return nil, nil
		}
	}
	if profile := e.Home().Home; c.Exact {
		box = &config.Sandbox{}
	} else if box == nil {
		box = server.UsualSandbox(profile)
	} else if usual := server.UsualSandbox(profile); !before.approved { // it has another command now
		box.Hosts, box.Reads = append(box.Hosts, usual.Hosts...), append(box.Reads, usual.Reads...)
	}
	return box, c.apply(box, server, e.Home().Home)
}

func (c Confinement) apply(box *config.Sandbox, server mcpclient.Server, profile string) error {
	path := func(typed string) (string, error) {
		if rest, atHome := strings.CutPrefix(typed+"/", "~/"); atHome {
			home, _ := os.UserHomeDir()
			typed = home + "/" + rest
		}
		return confine.AdmitPath(typed, profile)
	}
	folder := func(typed string) (string, error) {
		admitted, err := path(typed)
		if info, unread := os.Stat(admitted); unread == nil && !info.IsDir() {
			return "", fault.New(fault.Usage, "%s is not a folder", admitted).WithHint("Give the folder that it is in.")
		}
		return admitted, err
	}
	for _, kind := range []struct {
		list  *[]string
		typed []string
		clean func(string) (string, error)
	}{
		{&box.Hosts, c.Allow.Hosts, func(typed string) (string, error) { return netguard.ParseOrigin(typed, "https") }},
		{&box.Folders, c.Allow.Folders, folder},
		{&box.Reads, c.Allow.Reads, path},
		{&box.Exposed, c.Allow.Exposed, func(typed string) (string, error) { _, err := wantedBy(server, typed); return typed, err }},
	} {
		for _, typed := range kind.typed {
			clean, err := kind.clean(strings.TrimSpace(typed))
			if c.Withdraw && slices.Contains(*kind.list, typed) { // it may be gone from the disk
				clean, err = typed, nil
			}
			if err != nil {
				return err
			}
			had := slices.Contains(*kind.list, clean)
			if *kind.list = slices.DeleteFunc(*kind.list, func(listed string) bool { return listed == clean }); !c.Withdraw {
				*kind.list = append(*kind.list, clean)
			} else if !had {
				return fault.New(fault.Failed, "the server's sandbox does not have %.200s", clean).WithCode(fault.NotFound)
			}
		}
	}
	if (Confinement{Allow: *box, Ties: c.Ties}).count() > maxAllowances {
		return fault.New(fault.Refused, "a server's sandbox would be past the limit of %d hosts, folders and keys", maxAllowances)
	}
	return nil
}

// wantedBy does not quote the name, since people put the key itself there.
func wantedBy(server mcpclient.Server, name string) (config.ServerSecret, error) {
	names := []string{}
	for _, wanted := range server.Secrets() {
		if names = append(names, wanted.Variable+wanted.File); wanted.Variable+wanted.File == name {
			return wanted, nil
		}
	}
	return config.ServerSecret{}, fault.New(fault.Usage, "that is none of the server's keys, which are %.400q", names)
}

// tie leaves alone a tie that is there, which the owner may have narrowed.
func (c Confinement) tie(e *custody.Edit, grants *receipt.Grants, server mcpclient.Server) error {
	keys, wanted := server.Keys(e.State), map[string][]string{}
	for _, tie := range c.Ties {
		origin, err := netguard.ParseOrigin(tie.Host, "https")
		if err == nil {
			_, err = wantedBy(server, tie.Variable)
		}
		if err != nil {
			return err
		}
		at := slices.IndexFunc(keys, func(key mcpclient.Key) bool { return key.Name == tie.Variable && !key.File })
		if at < 0 {
			return fault.New(fault.Failed, "%.100s has no value yet, or is a file, and so cannot be tied", tie.Variable).
				WithCode(fault.NotFound)
		}
		name := keys[at].Secret
		wanted[name] = append(wanted[name], origin)
		isTied := slices.ContainsFunc(grants.Hosts[name], func(stored string) bool { return receipt.ParseTie(stored).Origin == origin })
		if c.Withdraw || !isTied {
			if err := agent.SetGrant(grants, agent.Grant{Kind: agent.HostGrant, Value: origin, Secret: name}, !c.Withdraw); err != nil {
				return err
			}
			e.Log("permissions_changed", name, "Changed whether it is tied to %.200s", origin)
		}
	}
	for _, key := range keys {
		if c.Exact && grants.Hosts[key.Secret] != nil {
			grants.Hosts[key.Secret] = slices.DeleteFunc(grants.Hosts[key.Secret], func(stored string) bool {
				return !slices.Contains(wanted[key.Secret], receipt.ParseTie(stored).Origin)
			})
		}
	}
	return nil
}
