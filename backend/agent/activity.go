package agent

import (
	"slices"
	"time"

	"keyward/backend/adf"
)

// logUse records a use that does not change the file. A full disk must not
// keep the owner from the keys, so a failure is only reported.
func (a *Agent) logUse(event, target, message string) {
	entry := adf.LogEntry{Time: time.Now().UTC(), Level: "info", Origin: "this computer", Event: event, Target: target, Message: message}
	if err := a.state.Install.Profile.LogUse(a.DID(), entry); err != nil {
		a.note("This use is missing from the activity list: " + err.Error() + ".")
	}
}

// Activity is the agent's own log and the owner's uses of it here, newest first.
func (a *Agent) Activity(limit int) ([]adf.LogEntry, error) {
	const maxIdentities = 64
	entries := []adf.LogEntry{}
	dids := append(a.state.FormerDIDs(), a.DID())
	for _, did := range dids[max(0, len(dids)-maxIdentities):] {
		uses, err := a.state.Install.Profile.Uses(did)
		if err != nil {
			return nil, err
		}
		entries = append(entries, uses...)
	}
	slices.Reverse(entries)
	var logged []adf.LogEntry
	err := a.view(func(reader *adf.Reader) (err error) {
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
