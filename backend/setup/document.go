package setup

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/reach"
	"keyward/internal/text"
)

// Instructions stands for the instructions wherever a document's path is asked for.
const Instructions = ""

// Document is the instructions, or a file, as an editor holds it.
type Document struct {
	Path string `json:"path"`
	// Text has \n for a line ending, unless the file mixes several kinds.
	Text string `json:"text"`
	// Version names what is stored. It is empty for a file that does not exist yet.
	Version    string `json:"version"`
	Authorized bool   `json:"authorized"`
	// Unverified is set if another program wrote some of a private agent's file.
	Unverified bool `json:"unverified"`
	// Placeholder is set while the instructions are those that every new agent has.
	Placeholder bool `json:"placeholder"`
}

// Draft is a document as its owner has changed it.
type Draft struct {
	Path string `json:"path"`
	Text string `json:"text"`
	// Version is that of the document that the owner has seen.
	Version string `json:"version"`
	// Authorize trusts this text as code. Without it, a file that was authorized no longer is.
	Authorize bool `json:"authorize"`
}

// Read opens a document. A path at which there is no file gives an empty one.
func Read(a *agent.Agent, path string) (document Document, err error) {
	err = view(a, func(state *custody.State, reader *adf.Reader) error {
		if path == Instructions {
			document = instructionsOf(state)
			document.Placeholder = state.Settings().Instructions == adf.StarterInstructions()
			return nil
		}
		file, err := load(reader, path)
		if err != nil {
			return err
		}
		if file.missing && state.Sealing().Now == adf.Workspace { // before anything is typed in vain
			if err := state.RequireRunnable(); err != nil {
				return err
			}
		}
		document, err = file.document()
		return err
	})
	return document, err
}

// Save stores a draft, unless the document is no longer the version that the draft began from.
func Save(a *agent.Agent, draft Draft, agreed []string) (Outcome, error) {
	var version string
	outcome, err := change(a, agreed, func(e *edit) (err error) {
		if strings.Contains(draft.Text, "\x00") {
			return fault.New(fault.Refused, "the new text of %s has a NUL character, which no text has", title(draft.Path)).
				WithHint("Take it out, and save the text as UTF-8.")
		}
		if !utf8.ValidString(draft.Text) {
			return fault.New(fault.Refused, "the new text of %s is not UTF-8 text", title(draft.Path)).WithHint("Save it as UTF-8.")
		}
		if len(draft.Text) > MaxFileSize {
			return tooLarge(title(draft.Path))
		}
		if draft.Path == Instructions {
			version, err = e.saveInstructions(draft)
		} else {
			version, err = e.saveFile(draft)
		}
		return err
	})
	outcome.Version = version
	return outcome, err
}

func title(path string) string { return cmp.Or(text.Shorten(path, 200), "the instructions") }

func changedMeanwhile(path string) error {
	return fault.New(fault.Failed, "the agent or another program changed %s while you were editing", title(path)).WithCode(fault.Changed).
		WithHint("Nothing was overwritten.")
}

func instructionsOf(state *custody.State) Document {
	return Document{Text: forEditor(state.Settings().Instructions), Version: reach.Digest(config.Instructions(state.Config).Canonical())}
}

func (e *edit) saveInstructions(draft Draft) (version string, err error) {
	if draft.Authorize {
		return "", fault.New(fault.Usage, "only a file can be authorized, and not the instructions")
	}
	if instructionsOf(e.State).Version != draft.Version {
		return "", changedMeanwhile(Instructions)
	}
	written := writtenLike(e.Settings().Instructions, draft.Text)
	e.noticeEmptying(Instructions, len(e.Settings().Instructions), len(written))
	e.lookForSecrets(title(Instructions), []byte(written))
	if err := agent.PutSetting(e.State, "instructions", jsonv.NewString(written)); err != nil {
		return "", err
	}
	e.ApproveInstructions()
	e.Log("config_changed", "instructions", "Edited the instructions")
	return reach.Digest(config.Instructions(e.Config).Canonical()), e.Tx.ReloadCode()
}

func (e *edit) saveFile(draft Draft) (version string, err error) {
	if err := e.requireFilesOpen(); err != nil {
		return "", err
	}
	file, err := load(e.Tx.Reader(), draft.Path)
	if err != nil {
		return "", err
	}
	if file.version() != draft.Version {
		return "", changedMeanwhile(draft.Path)
	}
	old, err := file.text()
	if err != nil {
		return "", err
	}
	if file.unverified() {
		e.concern("Another program wrote some of %s as plain text. Once saved, all of it counts as yours.", title(file.Path))
	}
	content := []byte(writtenLike(old, draft.Text))
	if err := e.write(file.WorkFile, content); err != nil {
		return "", err
	}
	if err := e.Tx.ReloadCode(); err != nil {
		return "", err
	}
	if draft.Authorize {
		e.MarkCodeReviewed(file.Path)
		e.Log("file_authorized", file.Path, "Authorized the code in %s", file.Path)
		_, err = e.Tx.Authorize(file.Path, true)
	} else if file.Authorized {
		e.noteWithdrawn(file.Path)
	}
	return reach.Digest(content), err
}

// stored is a file with its content, or the place for a new one.
type stored struct {
	adf.WorkFile
	missing bool
}

func load(reader *adf.Reader, typed string) (stored, error) {
	file, found, err := locate(reader, typed)
	if err != nil || !found {
		return stored{file, true}, err
	}
	if file.Size > MaxFileSize {
		return stored{}, tooLarge(title(file.Path))
	}
	whole, err := reader.WorkFile(file.Path)
	if whole == nil {
		return stored{}, cmp.Or(err, adf.NoFile(typed))
	}
	return stored{WorkFile: *whole}, err
}

func (s stored) whole() []byte { return slices.Concat(s.Content, s.Appended) }

func (s stored) unverified() bool { return s.Seal == adf.Unverified || len(s.Appended) > 0 }

func (s stored) version() string {
	if s.missing {
		return ""
	}
	return reach.Digest(s.whole())
}

func (s stored) document() (Document, error) {
	content, err := s.text()
	return Document{
		Path: s.Path, Text: forEditor(content), Version: s.version(),
		Unverified: s.unverified(), Authorized: s.Authorized && !s.unverified(),
	}, err
}

func (s stored) text() (string, error) {
	if isText(s.whole()) {
		return string(s.whole()), nil
	}
	if decoded, ok := fromUTF16(s.whole()); ok {
		return decoded, nil
	}
	return "", fault.New(fault.Refused, "%s is not UTF-8 text, so it cannot be edited here", title(s.Path)).
		WithHint("Save it to disk, change it there, and add it again.")
}

func isText(content []byte) bool { return utf8.Valid(content) && !bytes.Contains(content, []byte{0}) }

// fromUTF16 is for content that is no text as it stands.
func fromUTF16(content []byte) (decoded string, ok bool) {
	decoded, err := text.Decode(content)
	return decoded, err == nil && isText([]byte(decoded)) && !strings.ContainsRune(decoded, utf8.RuneError)
}

const byteOrderMark = "\ufeff"

func endsLinesInCRLF(s string) bool {
	pairs := strings.Count(s, "\r\n")
	return pairs > 0 && pairs == strings.Count(s, "\n") && pairs == strings.Count(s, "\r")
}

func forEditor(s string) string {
	if s = strings.TrimPrefix(s, byteOrderMark); endsLinesInCRLF(s) {
		return strings.ReplaceAll(s, "\r\n", "\n")
	}
	return s
}

// writtenLike gives new text the line endings and byte order mark of the old, whatever the editor made of them.
// Mixed endings stay as typed.
func writtenLike(old, edited string) string {
	if crlf := endsLinesInCRLF(old); crlf || !strings.Contains(old, "\r") {
		if edited = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(edited); crlf {
			edited = strings.ReplaceAll(edited, "\n", "\r\n")
		}
	}
	if strings.HasPrefix(old, byteOrderMark) {
		return byteOrderMark + edited
	}
	return edited
}
