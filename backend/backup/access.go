package backup

import (
	"archive/tar"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"keyward/backend/agent"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/receipt"
)

// ShutOut has the restore revoke one of Access, by its name, key or fingerprint.
func (a *Archive) ShutOut(typed string) error {
	holder, err := agent.FindHolder(a.Access, typed)
	if fault.Is(err, fault.NotFound) {
		if a.isShutOutHere(typed) { // by a first run that was cut off
			return nil
		}
		return fault.New(fault.Failed, "this backup would bring back no daemon or holder called %.100q", typed).WithCode(fault.NotFound).
			WithHint("Nothing was changed.")
	}
	if err == nil && !slices.Contains(a.shutOut, holder) {
		a.shutOut = append(a.shutOut, holder)
	}
	return err
}

func (a *Archive) isShutOutHere(typed string) bool {
	settings, _ := a.home.Settings() // Open has read them
	var revoked []agent.Holder
	for label, record := range settings.Daemons {
		if record.Revoked {
			revoked = append(revoked, agent.Holder{Name: record.Name, Fingerprint: strings.TrimPrefix(label, envelope.DaemonLabelPrefix)})
		}
	}
	_, err := agent.FindHolder(revoked, typed)
	return err == nil
}

// Returning are those of Access that are not shut out.
func (a *Archive) Returning() []agent.Holder {
	return slices.DeleteFunc(slices.Clone(a.Access), func(holder agent.Holder) bool { return slices.Contains(a.shutOut, holder) })
}

// findAccess reads the start of a checked archive again, since nothing in it is parsed before its signature is known to be good.
func (a *Archive) findAccess(ctx context.Context) error {
	here, err := a.home.Settings()
	if err != nil {
		return err
	}
	plain, err := a.plain(ctx, nil)
	if err != nil {
		return err
	}
	var there profile.Settings
	for entries := tar.NewReader(plain); ; {
		header, err := entries.Next()
		if err != nil {
			return err
		}
		var found []agent.Holder
		switch folder, rest, _ := place(header); {
		case header.Name == settingsEntry:
			err = decode(header.Name, entries, &there)
			found = daemonsNewTo(here, there)
		case folder == recordsFolder && strings.HasPrefix(rest, "agents/"):
			var record []byte
			record, err = readDocument(header.Name, entries)
			found = a.holdersOfNewAgent(profile.ParseKnown(record))
		case folder != recordsFolder && header.Name != keysEntry:
			slices.SortFunc(a.Access, func(a, b agent.Holder) int { return cmp.Compare(a.Title(), b.Title()) })
			return nil
		}
		if err != nil {
			return err
		}
		for _, holder := range found {
			ended := max(here.Daemons[holder.Label()].EndedAt(), there.Daemons[holder.Label()].EndedAt())
			if holder.AllAgents || ended == 0 || ended < holder.Since.UnixNano() {
				a.addAccess(holder)
			}
		}
	}
}

// daemonsNewTo are just those that profile.Adopt would trust.
func daemonsNewTo(here, there profile.Settings) (daemons []agent.Holder) {
	own, _ := here.DaemonKeys() // a bad list is reported on writing
	trusted, _ := there.DaemonKeys()
	for label, key := range trusted {
		_, decided := here.Daemons[label]
		record, recorded := there.Daemons[label]
		if _, listed := own[label]; !listed && !decided && recorded && !record.Revoked {
			daemons = append(daemons, agent.Holder{
				Name: record.Name, Key: key.String(), Fingerprint: key.Fingerprint(), AllAgents: true,
				Since: time.Unix(0, record.Since).UTC(),
			})
		}
	}
	return daemons
}

// holdersOfNewAgent leaves out an agent that this computer knows, whose older copy asks by itself.
func (a *Archive) holdersOfNewAgent(known *profile.Known) []agent.Holder {
	if known == nil || len(known.Paths) == 0 || a.home.KnownSince(known.DID) != 0 {
		return nil
	}
	last, err := receipt.Parse(known.Receipt)
	if err != nil {
		return nil
	}
	return custody.HoldersIn(last.Grants)
}

func (a *Archive) addAccess(holder agent.Holder) {
	at := a.accessAt(holder)
	if at < 0 {
		a.Access = append(a.Access, holder)
		return
	}
	listed := &a.Access[at]
	listed.Name, listed.CanSign = cmp.Or(listed.Name, holder.Name), listed.CanSign || holder.CanSign
	if holder.Since.After(listed.Since) {
		listed.Since = holder.Since
	}
}

func (a *Archive) accessAt(holder agent.Holder) int {
	return slices.IndexFunc(a.Access, func(listed agent.Holder) bool { return listed.Fingerprint == holder.Fingerprint })
}

// revoke comes before anything is unpacked, so that a restore that is cut off has not let them in.
func (r *restoration) revoke() error {
	for _, holder := range r.shutOut {
		if err := r.home.RevokeHolder(holder.Label(), holder.Name, holder.Since); err != nil {
			return err
		}
	}
	return nil
}

// unaskedHolders were added to a file on another computer, and the one that made the backup had not opened it since.
func (r *restoration) unaskedHolders() (holders []agent.Holder) {
	for _, file := range r.result.Agents {
		if state, err := custody.Read(r.install, file.Path); err == nil {
			holders = append(holders, state.OwnHolders()...)
		}
	}
	return slices.DeleteFunc(holders, func(holder agent.Holder) bool { return r.accessAt(holder) >= 0 })
}

func titles(holders []agent.Holder) string {
	var names []string
	for _, holder := range holders {
		names = append(names, holder.Title())
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}
