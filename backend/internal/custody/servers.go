package custody

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"keyward/backend/config"
	"keyward/backend/profile"
	"keyward/backend/reach"
	"keyward/backend/receipt"
	"keyward/backend/secret"
)

// CommandLine is what the owner approves of a server, on this computer.
func CommandLine(server config.Server) string {
	home, _ := os.UserHomeDir() // without one, ~ stays as it is
	return server.CommandLine(home)
}

func withoutKeys(commands []string) (clean []string) {
	for _, command := range commands {
		if command = config.WithoutKeys(command); !slices.Contains(clean, command) {
			clean = append(clean, command)
		}
	}
	return clean
}

// commandsInForce are the approved ones without their keys.
// Once an entry has changed or gone, only those that an entry still runs are left.
func (s *State) commandsInForce(approval *receipt.Receipt, now reach.Reach) []string {
	commands := withoutKeys(approval.Grants.Commands)
	if len(commands) == 0 || (now.HasServersOf(approval.Reach) && slices.Equal(commands, approval.Grants.Commands)) {
		return commands
	}
	var run []string
	for _, server := range s.Settings().Servers {
		run = append(run, CommandLine(server))
	}
	return slices.DeleteFunc(commands, func(command string) bool { return !slices.Contains(run, config.ApprovedLine(command)) })
}

// serversDue reports whether the file has a key in clear that need not be, or an approval that has outlived its entry.
func (s *State) serversDue() bool {
	return s.Approval != nil && (!slices.Equal(s.commandsInForce(s.Approval, s.Reach), s.Approval.Grants.Commands) || s.hasKeysToSeal())
}

// finishServers seals the keys in servers' entries, and takes them out of all that they were copied into.
func (e *Edit) finishServers() error {
	if err := e.sealServerKeys(); err != nil {
		return err
	}
	if err := e.followCopies(); err != nil {
		return err
	}
	// After a claim there is no receipt to tell whether a command was ever logged.
	before := &e.began.approval
	e.hadCommands = before.Agent == "" || len(before.Grants.Commands)+len(e.previous.Grants.Commands) > 0 ||
		slices.ContainsFunc(before.Removals, func(removal receipt.Removal) bool {
			kind, _ := removal.Right()
			return kind == receipt.CommandRight || kind == receipt.AnyRight
		})
	if !e.hadCommands {
		return nil
	}
	if !slices.Equal(withoutKeys(before.Grants.Commands), before.Grants.Commands) {
		e.Tx.Scrub()
	}
	e.previous.Grants.Commands = e.commandsInForce(&e.previous, reach.Of(e.Snapshot))
	e.Tx.Reader().UseSealing(e.Sealing())
	return e.Tx.RewriteLog("permissions_changed", func(message string) string {
		if verb, command, is := strings.Cut(message, " the command "); is {
			return verb + " the command " + config.WithoutKeys(command)
		}
		return message
	})
}

// scrubRecords takes keys out of the receipts that the profile remembers, under the agent's former identities too.
func (e *Edit) scrubRecords() {
	for _, did := range e.RecentDIDs() {
		if known, _ := e.home.Known(did); known == nil || scrubbedReceipt(known.Receipt) == known.Receipt {
			continue
		}
		_ = e.home.Remember(did, func(known *profile.Known) { // the next edit tries again
			if known.Origin == "" {
				known.Copies = known.AllCopies() // an old record has no digest but that of its receipt
			}
			known.Receipt = scrubbedReceipt(known.Receipt)
		})
	}
}

func scrubbedReceipt(body string) string {
	approval, err := receipt.Parse(body)
	if err != nil {
		return body
	}
	for _, command := range approval.Grants.Commands {
		stored, _ := json.Marshal(command) // text always encodes
		clean, _ := json.Marshal(config.WithoutKeys(command))
		body = strings.ReplaceAll(body, string(stored), string(clean))
	}
	return body
}

// CopySecret gives a server a secret under its own name for it, which is the only one that ADF looks for. The copy follows the original.
func (e *Edit) CopySecret(original, name string) error {
	row, _ := e.Row(original)
	value, opens := e.Keys.Open(row)
	if !opens {
		return e.ClosedError()
	}
	copies := map[string]string{}
	maps.Copy(copies, e.previous.Copies)
	copies[name] = original
	e.previous.Copies, e.copied = copies, append(e.copied, name)
	err := e.PutSecret(name, secret.Hide(string(value)))
	e.unchosen[name] = e.unchosen[original]
	return err
}

// followCopies replaces or deletes a copy with its original. One that is set by itself is a copy no longer.
func (e *Edit) followCopies() error {
	copies := maps.Clone(e.previous.Copies)
	for _, name := range slices.Sorted(maps.Keys(copies)) {
		original := e.nameNow(copies[name])
		copies[name] = original
		_, stored := e.Row(name)
		_, originalStored := e.Row(original)
		switch {
		case slices.Contains(e.copied, name):
		case !stored || slices.Contains(e.replaced, name):
			delete(copies, name)
		case !originalStored:
			e.DeleteRow(name)
			delete(copies, name)
			e.Note("An MCP server's copy of %.200s, named %.200s, was deleted with it.", original, name)
		case slices.Contains(e.replaced, original):
			if err := e.CopySecret(original, name); err != nil {
				return err
			}
		}
	}
	e.previous.Copies = copies
	return nil
}

// nameNow follows a secret that this edit has renamed, which leaves its sealed value as it was.
func (e *Edit) nameNow(name string) string {
	if _, stored := e.Row(name); !stored {
		for _, row := range e.Rows {
			if digest := digestOf(row); digest != "" && digest == e.began.approval.Sealed[name] {
				return row.Purpose
			}
		}
	}
	return name
}
