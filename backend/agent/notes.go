package agent

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"keyward/backend/attest"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

const maxNote = 2000

// SecretDetails is a Secret with what is known about it.
type SecretDetails struct {
	Secret
	// Expires is a date such as 2030-12-31, or null.
	Expires *string `json:"expires"`
	// Expiry is expired, soon or empty.
	Expiry string `json:"expiry"`
	Note   string `json:"note"`
	// LastUsed is by this computer's record, under its former names too, or null.
	LastUsed *time.Time `json:"last_used" ts_type:"string"`
	// Hosts are the origins that it is tied to.
	Hosts []string `json:"hosts"`
	// Ties are those too, each with the path and the methods that it is narrowed to.
	Ties []string `json:"ties"`
}

// SecretDetails is Secrets with their notes, ties and last uses.
func (a *Agent) SecretDetails() []SecretDetails {
	uses, err := secrets.Uses(a.state)
	if err != nil {
		a.note("The record of uses cannot be read: " + err.Error() + ".")
	}
	newest := map[string]*time.Time{}
	for _, use := range slices.Backward(uses) {
		newest[use.Name] = &use.Time
	}
	listed, ties, now := []SecretDetails{}, a.state.Grants().Hosts, time.Now()
	for _, one := range a.Secrets() {
		details := SecretDetails{Secret: one, Note: text.Shorten(a.state.NoteText(one.Name), utf8.UTFMax*maxNote)}
		if date := secrets.Expires(a.state, one.Name); date != "" {
			details.Expires, details.Expiry = &date, secrets.Expiry(date, now)
		}
		for _, name := range append(a.state.FormerNames(one.Name), one.Name) {
			if used := newest[name]; used != nil && (details.LastUsed == nil || used.After(*details.LastUsed)) {
				details.LastUsed = used
			}
		}
		details.Hosts, details.Ties = []string{}, []string{}
		for _, stored := range ties[one.Name] {
			tie := receipt.ParseTie(stored)
			if details.Ties = append(details.Ties, tie.String()); !slices.Contains(details.Hosts, tie.Origin) {
				details.Hosts = append(details.Hosts, tie.Origin)
			}
		}
		listed = append(listed, details)
	}
	return listed
}

// SecretNote is a change to what is noted about a secret. Nil leaves a part as it is, and the empty string removes it.
type SecretNote struct {
	// Expires is a date such as 2030-12-31, or "never". It only reminds: an expired secret goes on working.
	Expires *string
	Text    *string
}

// NoteSecret stores it. The text is sealed, and the date is as readable as the secret's name.
func (a *Agent) NoteSecret(name string, change SecretNote) error {
	return a.change(func(e *custody.Edit) error {
		row, err := findSecret(e.State, name)
		if err != nil {
			return err
		}
		if change.Expires != nil {
			note := e.NoteOn(row.Purpose)
			if note.Expires, err = parseExpiry(*change.Expires); err != nil {
				return err
			}
			e.PutNote(note)
		}
		e.Log("secret_noted", row.Purpose, "Changed the note on %s", row.Purpose)
		if change.Text == nil {
			return nil
		}
		words := strings.TrimSpace(strings.ToValidUTF8(*change.Text, "\ufffd"))
		if utf8.RuneCountInString(words) > maxNote {
			return fault.New(fault.Refused, "the note is past the limit of 2,000 characters")
		}
		if quoted := secrets.NewSearch(e.State).In([]byte(words)); slices.Contains(quoted, row.Purpose) {
			return fault.New(fault.Refused, "the note holds the secret's own value").
				WithHint("Notes are shown in lists, and values never are.")
		}
		return e.PutNoteText(row.Purpose, words)
	})
}

func parseExpiry(typed string) (string, error) {
	if typed = strings.TrimSpace(typed); typed == "" || strings.EqualFold(typed, "never") {
		return "", nil
	}
	if at, readable := attest.ParseTime(typed); readable && len(typed) >= len(time.DateOnly) {
		return at.Format(time.DateOnly), nil
	}
	return "", fault.New(fault.Refused, "the expiry is not a date").WithHint("Write the year, the month and the day, as in 2030-12-31.")
}

// RenameSecret gives a secret a name that is free. Its ties, code access and note follow it.
func (a *Agent) RenameSecret(from, to string) error {
	return a.change(func(e *custody.Edit) error {
		row, err := findSecret(e.State, from)
		if err != nil {
			return err
		}
		name := StoredName(e.Snapshot, to)
		if err := checkSecret(e.State, name, secret.Text{}); err != nil {
			return err
		}
		switch _, taken := e.Row(name); {
		case taken:
			return fault.New(fault.Failed, "%s has a secret named %.200q already", e.FileName(), name).WithCode(fault.Exists).
				WithHint("Choose another name, or delete that one first.")
		case e.AwaitsKey(row):
			return e.ClosedError()
		case row.CodeAccess && NeverForCode(name):
			row.CodeAccess = false
			e.Note("Its code can no longer read it, since that is the name of an MCP server's token or file.")
		}
		if secrets.IsProviderKey(row.Purpose) || strings.HasPrefix(row.Purpose, "mcp:") ||
			strings.Contains(e.Config.JSON(), jsonv.NewString(row.Purpose).JSON()) {
			e.Note("A model provider or an MCP server that used it still looks for %s.", row.Purpose)
		}
		e.Log("secret_renamed", name, "Renamed the secret %s to %s", row.Purpose, name)
		keepAddress(e, name)
		e.RenameSecret(row, name)
		return nil
	})
}
