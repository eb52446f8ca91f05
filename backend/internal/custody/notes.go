package custody

import (
	"bytes"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/profile"
)

// notePrefix begins a note before it is sealed. Listings show notes, so a secret that was copied into one's place must not pass for one.
const notePrefix = "keyward-note-v1\x00"

func (k Keyring) openNote(note adf.Note) (text string, opens bool) {
	sealed, opens := k.Open(note.Row)
	words, isNote := bytes.CutPrefix(sealed, []byte(notePrefix))
	if !opens || !isNote || IsPlain(note.Row) {
		return "", false
	}
	return string(words), true
}

// NoteText is what the owner wrote about a secret. It is empty if that does not open.
func (s *State) NoteText(name string) string {
	text, _ := s.Keys.openNote(s.NoteOn(name))
	return text
}

// PutNoteText seals it under the secret's own key.
func (e *Edit) PutNoteText(name, text string) error {
	note := e.NoteOn(name)
	if note.Row = (adf.Row{Purpose: name}); text != "" {
		var atHand bool
		if note.Row, atHand = e.sealed(name, []byte(notePrefix+text)); !atHand {
			return e.ClosedError()
		}
	}
	note.KDFParams, note.CodeAccess = "", false
	e.PutNote(note)
	return nil
}

// resealNotes takes the notes wherever their secrets go.
func (e *Edit) resealNotes(old Keyring) {
	for _, note := range slices.Clone(e.Notes) {
		if text, opens := old.openNote(note); opens && (note.Algorithm != e.homeOf(note.Purpose) || !old.sameKey(e.Keys, note.Algorithm)) {
			_ = e.PutNoteText(note.Purpose, text) // without the key it stays as it is, like its secret
		}
	}
}

// keepOnlyExpiries is for a copy that leaves this owner's care.
func (e *Edit) keepOnlyExpiries() {
	for _, note := range slices.Clone(e.Notes) {
		e.PutNote(adf.Note{Row: adf.Row{Purpose: note.Purpose}, Expires: note.Expires})
	}
}

// endExpiry is for a secret that gets another value, since the date was the old one's.
func (e *Edit) endExpiry(name string) {
	if note := e.NoteOn(name); note.Expires != "" {
		note.Expires = ""
		e.PutNote(note)
		e.Note("The expiry date of %s went with its old value.", name)
	}
}

// RenameSecret takes its ties and its note along. The sealed value stays as it is, so that it never passes for a new one.
func (e *Edit) RenameSecret(row adf.Row, name string) {
	const mostFormer = 8
	grants, note := e.Grants(), e.NoteOn(row.Purpose)
	if ties := grants.Hosts[row.Purpose]; len(ties) > 0 {
		grants.Hosts[name] = ties
		e.SetGrants(grants)
	}
	former := append(without(without(e.FormerNames(row.Purpose), name), row.Purpose), row.Purpose)
	e.DeleteRow(row.Purpose)
	e.unchosen[name] = e.unchosen[row.Purpose]
	row.Purpose, note.Purpose, note.Former = name, name, strings.Join(former[max(0, len(former)-mostFormer):], "\n")
	e.PutRow(row)
	e.PutNote(note)
}

// renamedTo is the name that this edit gave a secret, or empty.
func (e *Edit) renamedTo(former string) string {
	for _, note := range e.Notes {
		if !hasKey(e.began.approval.Sealed, note.Purpose) && strings.HasSuffix("\n"+note.Former, "\n"+former) {
			return note.Purpose
		}
	}
	return ""
}

// FormerNames are those that a secret has had, oldest first.
func (s *State) FormerNames(name string) []string {
	return strings.FieldsFunc(s.NoteOn(name).Former, func(r rune) bool { return r == '\n' })
}

// FollowRenames gives exposed secrets the names that they have now, since a new name is no new value.
func (s *State) FollowRenames(exposed []profile.ExposedSecret) []profile.ExposedSecret {
	byDigest, byFormerName := map[string]string{}, map[string]string{}
	for _, note := range s.Notes {
		for _, former := range s.FormerNames(note.Purpose) {
			row, _ := s.Row(note.Purpose)
			byDigest[digestOf(row)], byFormerName[former] = row.Purpose, row.Purpose
		}
	}
	followed := slices.Clone(exposed)
	for i, one := range followed {
		_, stored := s.Row(one.Name)
		if name, found := byDigest[one.Sealed]; found && one.Sealed != "" {
			followed[i].Name = name
		} else if name, found := byFormerName[one.Name]; found && !stored {
			followed[i].Name = name
		}
	}
	return followed
}
