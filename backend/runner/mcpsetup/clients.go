package mcpsetup

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/internal/text"
)

// MaxConfig bounds another client's config. Some keep much else in the same file.
const MaxConfig = 8 << 20

// Found is another client's config on this computer.
type Found struct {
	Client  string `json:"client"`
	Path    string `json:"path"`
	Servers int    `json:"servers"`
}

// Find lists the configs in the usual places that have a server.
func Find() []Found {
	home, _ := os.UserHomeDir()
	settings, _ := os.UserConfigDir()
	found := []Found{}
	for _, usual := range []Found{
		{Client: "Claude Desktop", Path: filepath.Join(settings, "Claude", "claude_desktop_config.json")},
		{Client: "Cursor", Path: filepath.Join(home, ".cursor", "mcp.json")},
		{Client: "VS Code", Path: filepath.Join(settings, "Code", "User", "mcp.json")},
		{Client: "VS Code", Path: filepath.Join(settings, "Code", "User", "settings.json")},
	} {
		if read, err := ReadConfig(usual.Path); err == nil && filepath.IsAbs(usual.Path) {
			usual.Servers = len(read.entries)
			found = append(found, usual)
		}
	}
	return found
}

// Config is another client's servers. It holds their keys.
type Config struct {
	entries []namedEntry
	inputs  []*jsonv.Value
	// workspace is the folder that the config belongs to, or empty.
	workspace string
}

type namedEntry struct {
	name string
	*jsonv.Value
}

// ReadConfig is ParseConfig for a file.
func ReadConfig(path string) (*Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.New(fault.Failed, "cannot open %s", path)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, MaxConfig+1))
	switch {
	case err != nil:
		return nil, fault.New(fault.Failed, "cannot read %s", path)
	case len(content) > MaxConfig:
		return nil, fault.New(fault.Refused, "%s is past the limit of 8 MiB for a config", path)
	}
	return ParseConfig(content, filepath.Dir(path))
}

// ParseConfig reads the config of Claude Desktop, Cursor or VS Code that was found in a folder.
func ParseConfig(content []byte, folder string) (*Config, error) {
	const maxBrackets = 100_000 // the parser goes one level down for each, and has no limit
	document, err := text.Decode(content)
	if err != nil || strings.Count(document, "[")+strings.Count(document, "{") > maxBrackets {
		return nil, fault.New(fault.Refused, "the file is not a config of MCP servers")
	}
	if !strings.Contains(document, "{") {
		return nil, fault.New(fault.Refused, "the file is empty, or holds no JSON object")
	}
	root, err := hujson.Parse([]byte(document + "\n")) // a last comment needs its line ended
	if err != nil {
		// The rest of the message quotes the file, which holds keys.
		place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		return nil, fault.New(fault.Refused, "the config is not valid JSON at %s", place).
			WithHint(`Comments and trailing commas are fine. Look for a missing comma or bracket, a curly quote, ` +
				`a single \ in a path, or text around the braces.`)
	}
	root.Standardize()
	read := &Config{}
	if read.workspace, err = filepath.Abs(folder); err != nil {
		return nil, err
	}
	if slices.Contains([]string{".vscode", ".cursor"}, filepath.Base(read.workspace)) {
		read.workspace = filepath.Dir(read.workspace)
	}
	if err := read.collect(root); err != nil {
		return nil, fault.New(fault.Refused, "the config cannot be read: %w", err)
	}
	if len(read.entries) == 0 {
		return nil,
			fault.New(fault.Refused, "the config has no MCP servers").WithHint(`They stand by name under "mcpServers" or "servers".`)
	}
	if len(read.entries) > maxServers {
		return nil, fault.New(fault.Refused, "the config is past the limit of %d MCP servers", maxServers)
	}
	return read, nil
}

// collect walks the syntax, where two members of one name are still two.
func (c *Config) collect(section hujson.Value) (err error) {
	for _, member := range membersOf(section) {
		switch nameOf(member) {
		case "mcp": // VS Code's settings.json
			err = cmp.Or(err, c.collect(member.Value))
		case "inputs":
			inputs, failure := jsonv.Parse(member.Value.String())
			c.inputs, err = append(c.inputs, inputs.Items()...), cmp.Or(err, failure)
		case "mcpServers", "servers":
			for _, server := range membersOf(member.Value) {
				entry, failure := jsonv.Parse(server.Value.String())
				c.entries, err = append(c.entries, namedEntry{nameOf(server), entry}), cmp.Or(err, failure)
			}
		}
	}
	return err
}

func membersOf(value hujson.Value) []hujson.ObjectMember {
	if object, is := value.Value.(*hujson.Object); is {
		return object.Members
	}
	return nil
}

func nameOf(member hujson.ObjectMember) string {
	name, _ := member.Name.Value.(hujson.Literal)
	return name.String()
}
