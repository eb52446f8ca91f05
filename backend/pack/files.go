package pack

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/internal/text"
)

// Action is what happens to a file.
type Action string

// The actions.
const (
	Add     Action = "add"
	Replace Action = "replace"
	Keep    Action = "keep"
	Delete  Action = "delete"
)

// Change is what happens to one of the agent's files.
type Change struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	Size   int    `json:"size"`
	// Edited is set if what is lost is not what the package wrote, and Protected if it is marked against this.
	Edited    bool `json:"edited"`
	Protected bool `json:"protected"`
	// Runs is set if the config or a timer runs the file.
	Runs bool `json:"runs"`
	// WasAuthorized is set if the file is authorized now. It will not be afterwards.
	WasAuthorized bool `json:"was_authorized"`
	// Before is the hash of what is there now, if anything.
	Before string `json:"before"`
}

// replaceFiles turns a package's folder from what was recorded into what is
// wanted. Previews run it too and roll back, so they cannot differ from the deed.
func replaceFiles(tx *adf.Tx, name string, recorded map[string]string, wanted map[string][]byte) ([]Change, error) {
	entries := slices.AppendSeq(slices.Collect(maps.Keys(recorded)), maps.Keys(wanted))
	slices.Sort(entries)
	changes, codeBefore := []Change{}, slices.Clone(tx.Code)
	for _, entry := range slices.Compact(entries) {
		content, isWanted := wanted[entry]
		change := Change{Path: folderOf(name) + entry, Action: Add, Size: len(content)}
		old, err := tx.Reader().WorkFile(change.Path)
		if err != nil {
			return nil, err
		}
		if old == nil && !isWanted {
			continue
		}
		if old != nil {
			change.Before, change.WasAuthorized = hashOf(old.Content), old.Authorized
			switch {
			case !isWanted:
				change.Action, change.Protected = Delete, old.Protection != "none"
			case change.Before == hashOf(content):
				change.Action = Keep
			default:
				change.Action, change.Protected = Replace, old.Protection == "read_only"
			}
			change.Edited = change.Action != Keep && change.Before != recorded[entry]
		}
		if change.Action == Delete {
			err = tx.DeleteFile(change.Path)
		} else if change.Action != Keep || change.WasAuthorized {
			err = tx.PutFile(adf.WorkFile{Path: change.Path, Content: content, MimeType: mimeType(entry)})
		}
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	if err := tx.ReloadCode(); err != nil {
		return nil, err
	}
	runs := map[string]bool{}
	for _, code := range slices.Concat(codeBefore, tx.Code) {
		runs[code.Path] = code.Referenced
	}
	for i := range changes {
		changes[i].Runs = runs[changes[i].Path]
	}
	return changes, nil
}

// mimeType does not ask the system, whose answers differ from one computer to the next.
func mimeType(entry string) string {
	return cmp.Or(map[string]string{
		".md": "text/markdown", ".json": "application/json", ".js": "text/javascript", ".mjs": "text/javascript",
		".png": "image/png", ".jpg": "image/jpeg", ".pdf": "application/pdf",
	}[path.Ext(entry)], "text/plain")
}

// checkEdits fails if changes would lose work that nobody has agreed to lose.
func checkEdits(changes []Change, consent Consent) error {
	lost := slices.DeleteFunc(slices.Clone(changes), func(change Change) bool { return !change.Edited && !change.Protected })
	if len(lost) == 0 || consent.OverwriteEdits {
		return nil
	}
	return fault.New(fault.Usage, "this would lose %s that someone edited or protected, starting with %s",
		text.Count(len(lost), "file"), lost[0].Path).
		WithCode(LocalEdits).WithHint("Nothing was changed. Save what you need.").WithCure("go on", "--overwrite-edits")
}

// tokenOf names all that a preview shows.
func tokenOf(shown ...any) string {
	encoded, _ := json.Marshal(shown) // plain data always encodes
	return hashOf(encoded)[len("sha256:"):]
}

func checkToken(token string, consent Consent) error {
	if token != consent.Token {
		return fault.New(fault.Failed, "the package, the agent or the pin is no longer as it was shown").WithCode(fault.Changed).
			WithHint("Nothing was changed. Look at it again.")
	}
	return nil
}
