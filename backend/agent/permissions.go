package agent

import (
	"maps"
	"slices"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/network/netguard"
	"keyward/backend/receipt"
)

// Permissions are what the owner lets the agent do when it runs.
type Permissions struct {
	// Mode is read_only, default, approve_edits or auto.
	Mode string `json:"mode"`
	// RunTokens and DayTokens cap the model's tokens. 0 is no cap.
	RunTokens int     `json:"run_tokens"`
	DayTokens int     `json:"day_tokens"`
	Grants    []Grant `json:"grants"`
}

// Grant is one thing that can be withdrawn.
type Grant struct {
	// Kind is tool, command, listener, connection or host.
	Kind string `json:"kind"`
	// Value is the tool's name, the command line, or the origin.
	Value string `json:"value"`
	// Secret is the one that may be sent to a host.
	Secret string `json:"secret"`
	// Methods, with commas between, and Path, a prefix, narrow the requests that a secret may go with. Empty stands for all.
	Methods string `json:"methods,omitempty"`
	Path    string `json:"path,omitempty"`
}

// Subject is what is granted, for a person.
func (g Grant) Subject() string { return g.tie().String() }

// The kinds of grant.
const (
	ToolGrant     = "tool"
	CommandGrant  = "command"
	ListenerGrant = "listener"
	HostGrant     = "host"
	// ConnectionGrant lets programs behind the key proxy reach a host, with no secret.
	ConnectionGrant = "connection"
	// SampleGrant is the owner's word that they may use a voice sample. It is listed with the media, and not among the Permissions.
	SampleGrant = "sample"
)

// Permissions reads them from the receipt.
func (a *Agent) Permissions() Permissions { return PermissionsOf(a.state.Grants()) }

// PermissionsOf lists grants for a person.
func PermissionsOf(grants receipt.Grants) Permissions {
	permissions := Permissions{Mode: string(grants.Mode), RunTokens: grants.RunTokens, DayTokens: grants.DayTokens, Grants: []Grant{}}
	list := func(kind string, values []string) {
		for _, value := range values {
			permissions.Grants = append(permissions.Grants, Grant{Kind: kind, Value: value})
		}
	}
	list(ToolGrant, grants.Tools)
	list(CommandGrant, grants.Commands)
	list(ListenerGrant, grants.Listeners)
	list(ConnectionGrant, grants.Connections)
	for _, secret := range slices.Sorted(maps.Keys(grants.Hosts)) {
		for _, stored := range grants.Hosts[secret] {
			tie := receipt.ParseTie(stored)
			permissions.Grants = append(permissions.Grants, Grant{HostGrant, tie.Origin, secret, tie.Methods, tie.Path})
		}
	}
	return permissions
}

func (a *Agent) changeGrants(sentence string, change func(*custody.Edit, *receipt.Grants) error) error {
	return a.change(func(e *custody.Edit) error {
		grants := e.Grants()
		if err := change(e, &grants); err != nil {
			return err
		}
		e.SetGrants(grants)
		e.Log("permissions_changed", "", "%s", sentence)
		return nil
	})
}

// SetMode chooses which actions wait for the owner.
func (a *Agent) SetMode(mode string) error {
	if !slices.Contains(receipt.Modes(), receipt.Mode(mode)) {
		return fault.New(fault.Usage, "the mode is read_only, default, approve_edits or auto")
	}
	return a.changeGrants("Set the mode to "+mode, func(_ *custody.Edit, grants *receipt.Grants) error {
		grants.Mode = receipt.Mode(mode)
		return nil
	})
}

// SetCaps limits the model's tokens for one run and for one day. 0 is no cap.
func (a *Agent) SetCaps(run, day int) error {
	if run < 0 || day < 0 {
		return fault.New(fault.Usage, "a cap is a number of tokens, or 0 for none")
	}
	return a.changeGrants("Changed the spending caps", func(_ *custody.Edit, grants *receipt.Grants) error {
		grants.RunTokens, grants.DayTokens = run, day
		return nil
	})
}

// Allow adds a grant, with an address as a person types it.
func (a *Agent) Allow(grant Grant) error { return a.setGrant(grant, true) }

// Withdraw takes one away.
func (a *Agent) Withdraw(grant Grant) error { return a.setGrant(grant, false) }

func (a *Agent) setGrant(grant Grant, allowed bool) (err error) {
	if grant.Kind == SampleGrant && allowed {
		return fault.New(fault.Usage, "a voice sample is allowed only by answering the agent's question about it")
	}
	// A secret travels encrypted unless the owner writes http://; listeners speak plain HTTP.
	if scheme := map[string]string{HostGrant: "https", ConnectionGrant: "https", ListenerGrant: "http"}[grant.Kind]; scheme != "" {
		if grant.Value, err = netguard.ParseOrigin(grant.Value, scheme); err != nil {
			return err
		}
	}
	if grant.Methods, err = parseMethods(grant.Methods); err != nil {
		return err
	}
	if grant.Path, err = parsePathPrefix(grant.Path); err != nil {
		return err
	}
	err = a.change(func(e *custody.Edit) error { return PutGrant(e, grant, allowed) })
	if err == nil && (grant.Kind == HostGrant || grant.Kind == ConnectionGrant) {
		_ = a.DismissRefusal(grant.Value) // the grant holds either way
	}
	return err
}

// PutGrant is Allow or Withdraw inside an edit, for a grant in its stored form.
func PutGrant(e *custody.Edit, grant Grant, allowed bool) error {
	if grant.Kind == HostGrant && allowed {
		if _, err := findSecret(e.State, grant.Secret); err != nil {
			return err
		}
	}
	grants := e.Grants()
	grant.Secret = StoredName(e.Snapshot, grant.Secret)
	if err := SetGrant(&grants, grant, allowed); err != nil {
		return err
	}
	e.SetGrants(grants)
	e.Log("permissions_changed", grant.Secret, "%s the %s %.200s",
		map[bool]string{true: "Allowed", false: "Withdrew"}[allowed], grant.Kind, grant.Subject())
	return nil
}

// SetGrant adds or removes a grant that is already in its stored form.
func SetGrant(grants *receipt.Grants, grant Grant, allowed bool) error {
	if grant.Kind == CommandGrant {
		grant.Value = config.WithoutKeys(grant.Value)
		// A bare line stands for its approval in a sandbox, so it never lifts one, and leaves none behind when it is withdrawn.
		line := config.ApprovedLine(grant.Value)
		if held := config.ApprovalOf(grants.Commands, line); held != "" && line == grant.Value {
			grant.Value = held
		}
		if allowed || slices.Contains(grants.Commands, grant.Value) {
			grants.Commands = slices.DeleteFunc(grants.Commands, func(other string) bool {
				return other != grant.Value && config.ApprovedLine(other) == line
			})
		}
	}
	list := map[string]*[]string{
		ToolGrant: &grants.Tools, CommandGrant: &grants.Commands, ListenerGrant: &grants.Listeners, ConnectionGrant: &grants.Connections,
		SampleGrant: &grants.Samples,
	}[grant.Kind]
	switch {
	case grant.Kind == HostGrant && grant.Value != "":
		return setTie(grants, grant.Secret, grant.tie(), allowed)
	case list == nil || grant.Value == "":
		return fault.New(fault.Usage, "a grant names a tool, a command, a listener, a connection or a host")
	case !allowed && !slices.Contains(*list, grant.Value):
		return noSuchGrant()
	}
	if *list = slices.DeleteFunc(*list, func(value string) bool { return value == grant.Value }); allowed {
		*list = append(*list, grant.Value)
	}
	return nil
}

func noSuchGrant() error {
	return fault.New(fault.Failed, "the agent has no such grant").WithCode(fault.NotFound).WithCure("see its grants", "permit show")
}

// ClearConversation deletes the conversation, and with it the tools granted for it.
func (a *Agent) ClearConversation() error {
	return a.changeGrants("Cleared the conversation", func(e *custody.Edit, grants *receipt.Grants) error {
		grants.Tools = nil
		return e.Tx.ClearConversation()
	})
}
