package custody

import (
	"bytes"
	"slices"
	"strings"

	"keyward/backend/config"
)

// trueCopies leaves out those that another program has set apart from their original, since each may now be a key's only place.
// A copy of a copy follows the first original.
func (s *State) trueCopies(recorded map[string]string) map[string]string {
	alike := map[string]string{}
	for name, original := range recorded {
		copyRow, copyStored := s.Row(name)
		originalRow, originalStored := s.Row(original)
		copied, copyOpens := s.Keys.Open(copyRow)
		value, originalOpens := s.Keys.Open(originalRow)
		if copyStored && originalStored && copyOpens == originalOpens && bytes.Equal(copied, value) {
			alike[name] = original
		}
	}
	for name := range alike {
		for steps := len(alike); steps > 0 && alike[alike[name]] != ""; steps-- {
			alike[name] = alike[alike[name]]
		}
	}
	return alike
}

// IsCopy reports whether a secret only repeats another, and so can go without loss.
func (e *Edit) IsCopy(name string) bool { return e.previous.Copies[name] != "" }

// endHiddenCommands withdraws the approval of a command that another program has changed, if its line hides a key and so may
// read as before.
func (e *Edit) endHiddenCommands() {
	if len(e.previous.Grants.Commands) == 0 {
		return
	}
	for _, server := range e.Settings().Servers {
		if words := server.Words(); server.Remote() || e.previous.Reach.HasServer(server) ||
			slices.Equal(config.MaskedWords(words), words) {
			continue
		}
		line := CommandLine(server)
		e.previous.Grants.Commands = slices.DeleteFunc(e.previous.Grants.Commands, func(command string) bool {
			return strings.HasPrefix(config.WithoutKeys(command)+" #", line+" #")
		})
	}
}
