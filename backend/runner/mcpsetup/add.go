package mcpsetup

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/secret"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

const maxName, maxServers = 48, 200

// Typed is a server as its owner describes it: a program with its arguments, or an address.
type Typed struct {
	Name      string     `json:"name"`
	Words     []string   `json:"words"`
	URL       string     `json:"url"`
	Variables []Variable `json:"variables"`
	// Replace lets it take the place of a server, or of secrets, with its name.
	Replace     bool        `json:"replace"`
	Confinement Confinement `json:"confinement"`
}

// Variable is one of a program's environment, or a remote server's header. A bare token in Authorization is sent as a bearer's.
type Variable struct {
	Name string `json:"name"`
	// Secret names one that the agent has. Without one there is a Value, which is sealed if Sealed is set or it looks like a key.
	Secret string `json:"secret"`
	Value  string `json:"value"`
	Sealed bool   `json:"sealed"`
}

// plan is an entry, and what its variables are to hold: a value, or another secret's.
type plan struct {
	config.NewServer
	values map[string]secret.Text
	copies map[string]string
}

func planOf(draft config.ServerDraft, values map[string]secret.Text) plan {
	p := plan{NewServer: draft.Build(), values: map[string]secret.Text{}}
	for variable, value := range values {
		p.values[config.SecretName(draft.Name, variable)] = value
	}
	for _, key := range p.Keys {
		p.values[config.SecretName(draft.Name, key.Variable)] = key.Value
	}
	return p
}

// Add stores a server with its keys sealed, and approves its command.
func Add(source agent.Source, typed Typed) (agent.Report, error) {
	planned, err := typed.plan()
	if err != nil {
		return agent.Report{}, err
	}
	return change(source, func(e *custody.Edit) error {
		if err := planned.obstacle(e.State, typed.Replace); err != nil {
			return err
		}
		if planned.OnlyInKeyward() {
			e.Note("%s", onlyInKeyward(planned.Name))
		}
		return store(e, typed.Confinement, planned)
	})
}

func (t Typed) plan() (plan, error) {
	draft := config.ServerDraft{Name: strings.TrimSpace(t.Name), URL: strings.TrimSpace(t.URL)}
	if len(t.Words) > 0 {
		draft.Command, draft.Args = t.Words[0], t.Words[1:]
	}
	if draft.URL != "" && !strings.Contains(draft.URL, "://") {
		draft.URL = "https://" + draft.URL
	}
	written, values, from := map[string]string{}, map[string]secret.Text{}, map[string]string{}
	for _, variable := range t.Variables {
		name, value := strings.TrimSpace(variable.Name), strings.TrimSpace(variable.Value)
		sealedAs, reference := name, config.Reference(name)
		if draft.URL != "" {
			sealedAs, reference, value = headerSecret(name, value)
			variable.Sealed = variable.Sealed || strings.EqualFold(name, "Authorization")
		}
		switch _, twice := written[name]; {
		case twice:
			return plan{}, fault.New(fault.Usage, "%.40s is given twice", name)
		case variable.Secret != "":
			written[name], from[config.SecretName(draft.Name, sealedAs)] = reference, variable.Secret
		case variable.Sealed && value == "":
			return plan{}, fault.New(fault.Usage, "%.40s has no value", name)
		case variable.Sealed:
			written[name], values[sealedAs] = reference, secret.Hide(value)
		default:
			written[name] = value
		}
	}
	if draft.URL != "" {
		draft.Headers = written
	} else {
		draft.Env = written
	}
	if err := check(draft); err != nil {
		return plan{}, err
	}
	planned := planOf(draft, values)
	planned.copies = from
	return planned, nil
}

// headerSecret gives the variable that a header's secret is stored under, what the entry says in its place, and the part to store.
func headerSecret(header, value string) (variable, reference, stored string) {
	scheme, token, hasScheme := strings.Cut(value, " ")
	switch {
	case !strings.EqualFold(header, "Authorization") || (hasScheme && !strings.EqualFold(scheme, "Bearer")):
		return config.VariableFor(header), config.Reference(config.VariableFor(header)), value
	case hasScheme:
		value = strings.TrimSpace(token)
	}
	return "TOKEN", "Bearer " + config.Reference("TOKEN"), value
}

func outsideName(r rune) bool {
	return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && r != '_' && r != '-'
}

// check quotes no value, since any may be a key.
func check(draft config.ServerDraft) error {
	address, err := url.Parse(draft.URL)
	switch {
	case draft.Name == "" || len(draft.Name) > maxName || strings.ContainsFunc(draft.Name, outsideName):
		return fault.New(fault.Refused, "a server's name is 1 to %d letters, digits, - or _", maxName).
			WithHint("It becomes part of the names of its tools.")
	case (draft.Command == "") == (draft.URL == ""):
		return fault.New(fault.Usage, "a server has either a command or an address")
	case strings.HasPrefix(draft.Command, "http://") || strings.HasPrefix(draft.Command, "https://"):
		return fault.New(fault.Usage, "that is an address, and not a command")
	case draft.URL != "" && (err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Hostname() == ""):
		return fault.New(fault.Refused, "the address is not one like https://mcp.example.net/mcp")
	case slices.ContainsFunc(draft.Args, func(word string) bool { return strings.Contains(word, "\x00") }):
		return fault.New(fault.Refused, "an argument holds a NUL byte, which no program can be given")
	}
	for name := range draft.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return fault.New(fault.Refused, "a header's name is one word, such as X-Api-Key")
		}
	}
	for name := range draft.Env {
		if name == "" || name == "oauth" || strings.ContainsAny(name, "=: ${}") || strings.ContainsFunc(name, text.Unsafe) {
			return fault.New(fault.Refused, "a variable's name is one word without = or a colon, such as API_KEY")
		}
		if config.Dropped(name) {
			return fault.New(fault.Refused, "no server is given %.40s, which would load other code into it or move its home", name)
		}
	}
	return nil
}

// obstacle says what the entry would take the place of.
func (p plan) obstacle(state *custody.State, replace bool) error {
	servers := state.Settings().Servers
	_, exists := state.Settings().Server(p.Name)
	taken := func(format string, name string) error {
		return fault.New(fault.Usage, format, name).WithCode(fault.Exists).WithHint("Choose another name for this server.").
			WithCure("replace it", "--replace")
	}
	switch {
	case slices.ContainsFunc(servers, func(server config.Server) bool { return server.Name != p.Name && server.Package() == p.Name }):
		return fault.New(fault.Usage, "another server keeps its secrets under the name %s", p.Name).WithCode(fault.Exists).
			WithHint("Choose another name for this server.")
	case !exists && len(servers) >= maxServers:
		return fault.New(fault.Refused, "the agent is at the limit of %d MCP servers", maxServers)
	case replace:
		return nil
	case exists:
		return taken("the agent already has an MCP server named %s", p.Name)
	}
	for _, name := range slices.Concat(sortedKeys(p.values), sortedKeys(p.copies)) {
		if has(state, name) && p.copies[name] != name && !state.Holds(name, p.values[name]) {
			return taken("the agent already has a secret named %s", name)
		}
	}
	return nil
}

func store(e *custody.Edit, chosen Confinement, plans ...plan) error {
	var servers []approving
	for _, planned := range plans {
		before := approving{name: planned.Name}
		if former, replaces := e.Settings().Server(planned.Name); replaces {
			before.former, before.approved = sandboxOf(e.State, former)
			before.approved = before.approved && custody.CommandLine(former) == custody.CommandLine(planned.Server)
		}
		if err := planned.put(e); err != nil {
			return err
		}
		servers = append(servers, before)
	}
	return approve(e, chosen, servers...)
}

func (p plan) put(e *custody.Edit) error {
	former, replaces := e.Settings().Server(p.Name)
	if config.PutServer(e.Config, p.NewServer); replaces {
		release(e, former, false)
	}
	e.Log("mcp_added", p.Name, "Added the MCP server %s", p.Name)
	for _, name := range sortedKeys(p.values) {
		if err := agent.PutSecret(e, name, p.values[name]); err != nil {
			return err
		}
	}
	for _, name := range sortedKeys(p.copies) {
		if err := copySecret(e, secrets.StoredName(e.Snapshot, p.copies[name]), name); err != nil {
			return err
		}
	}
	return nil
}

func copySecret(e *custody.Edit, original, name string) error {
	if !has(e.State, original) { // not quoted, since people put the key itself there
		return fault.New(fault.Failed, "the agent has no secret of the name that was given for %s",
			name[strings.LastIndexByte(name, ':')+1:]).
			WithCode(fault.NotFound).WithHint("Give a secret's name there, and not its value.").WithCure("see the names", "secret list")
	}
	if _, err := secrets.Hold(e.State, original); err != nil || original == name {
		return err
	}
	if secrets.NeverForCode(original) {
		return fault.New(fault.Refused, "a server's tokens and credential files go to no other")
	}
	e.Log("secret_added", name, "Copied the secret %s as %s", original, name)
	return e.CopySecret(original, name)
}

// SplitCommand reads a command as it is pasted from a README: quotes group words, and NAME=value may come first.
// A backslash is part of a word, as in a Windows path, unless it ends a line or comes before a space.
func SplitCommand(line string) (words []string, variables []Variable, err error) {
	line = strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "“", `"`, "”", `"`, "\u00a0", " ").Replace(line)
	var word []rune
	var quote rune
	var before rune
	inWord := false
	// A backslash that stands alone at the end is what is left of a line that went on.
	for _, r := range strings.TrimSuffix(strings.TrimRight(line, " \t"), ` \`) + "\n" {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote != 0:
			word = append(word, r)
		case r == '"' || r == '\'':
			quote, inWord = r, true
		case r > ' ':
			word, inWord = append(word, r), true
		case r == ' ' && before == '\\' && !strings.Contains(string(word), `:\`):
			word[len(word)-1] = ' '
		case inWord:
			words, word, inWord = append(words, string(word)), nil, false
		}
		before = r
	}
	if quote != 0 {
		return nil, nil, fault.New(fault.Refused, "the command has a %c that is never closed", quote)
	}
	for ; len(words) > 0; words = words[1:] {
		name, value, assigns := strings.Cut(words[0], "=")
		if !assigns || strings.ContainsFunc(name, outsideName) {
			break
		}
		variables = append(variables, Variable{Name: name, Value: value})
	}
	return words, variables, nil
}
