package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"keyward/internal/testkit"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	root := (&cli{}).root("")
	root.InitDefaultHelpCmd()
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		for _, member := range cmd.Commands() {
			check(member)
		}
	}
	check(root)
}

func TestACommandIsBuiltAloneUnderItsOwnName(t *testing.T) {
	c := &cli{}
	for _, section := range c.sections() {
		for _, command := range section.commands {
			if built := c.root(command.name).Commands(); len(built) != 1 || built[0].Name() != command.name {
				t.Errorf("`keyward %s` builds %d commands, the first of them %s", command.name, len(built), built[0].Name())
			}
		}
	}
}

func TestEscapedJSONMeansTheSame(t *testing.T) {
	const hostile = "a\u202eb\u009b31m\x7f\U000e0041 é 🔑"
	escaped := escapeJSON(string(testkit.Must(json.Marshal(hostile))))
	if want := `"a\u202eb\u009b31m\u007f\udb40\udc41 é 🔑"`; escaped != want {
		t.Errorf("got %s, want %s", escaped, want)
	}
	var decoded string
	if err := json.Unmarshal([]byte(escaped), &decoded); err != nil || decoded != hostile {
		t.Errorf("decoded to %q, %v", decoded, err)
	}
}
