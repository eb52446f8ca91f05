package agent

import (
	"slices"
	"strings"
	"time"

	"keyward/backend/adf"
	"keyward/backend/secrets"
)

// logUse records a use that does not change the file. A full disk must not
// keep the owner from the keys, so a failure is only reported.
func (a *Agent) logUse(event, target, message string) {
	if err := a.state.Install.Profile.LogUse(a.DID(), entryHere(time.Now().UTC(), event, target, message)); err != nil {
		a.note("This use is missing from the activity list: " + err.Error() + ".")
	}
}

// Activity is the agent's own log and the owner's uses of it here, newest first.
func (a *Agent) Activity(limit int) ([]adf.LogEntry, error) {
	entries := []adf.LogEntry{}
	for _, did := range a.state.RecentDIDs() {
		uses, err := a.state.Install.Profile.Uses(did)
		if err != nil {
			return nil, err
		}
		entries = append(entries, uses...)
	}
	slices.Reverse(entries)
	used, err := secrets.Uses(a.state)
	if err != nil {
		return nil, err
	}
	entries = append(entries, ownersUses(used)...)
	var logged []adf.LogEntry
	err = a.view(func(reader *adf.Reader) (err error) {
		logged, err = reader.Log(limit)
		return err
	})
	entries = append(entries, logged...)
	slices.SortStableFunc(entries, func(x, y adf.LogEntry) int { return y.Time.Compare(x.Time) })
	return entries[:min(len(entries), max(limit, 0))], err
}

func (a *Agent) view(read func(*adf.Reader) error) error {
	return a.state.View(read)
}

func entryHere(at time.Time, event, target, message string) adf.LogEntry {
	return adf.LogEntry{Time: at, Level: "info", Origin: "this computer", Event: event, Target: target, Message: message}
}

// ownersUses words the reveals, the exports and the runs of a program, each run as one entry.
func ownersUses(newestFirst []SecretUse) (entries []adf.LogEntry) {
	var names []string
	for i, use := range newestFirst {
		switch secrets.Purpose(use.Purpose) {
		case secrets.Reveal:
			entries = append(entries, entryHere(use.Time, "secret_revealed", use.Name, "Revealed the secret "+use.Name))
		case secrets.Export:
			if i == 0 || !newestFirst[i-1].Time.Equal(use.Time) {
				entries = append(entries,
					entryHere(use.Time, "exported", use.Destination, "Exported the secrets in the clear to "+use.Destination))
			}
		case secrets.Exec:
			names = append(names, use.Name)
			if rest := newestFirst[i+1:]; len(rest) == 0 || !rest[0].Time.Equal(use.Time) || rest[0].Destination != use.Destination {
				slices.Reverse(names)
				sentence := "Gave " + strings.Join(names, ", ") + " to " + use.Destination
				entries, names = append(entries, entryHere(use.Time, "exec", use.Destination, sentence)), nil
			}
		}
	}
	return entries
}
