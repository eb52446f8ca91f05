package setup

import (
	"bytes"
	"cmp"
	"mime"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/internal/text"
)

// MaxFileSize is the most that Keyward reads of one file.
const MaxFileSize = adf.MaxCodeSize

// The protections of a file. They bind the agent, and only make its owner confirm.
const (
	Unprotected = "none"
	NoDelete    = "no_delete"
	ReadOnly    = "read_only"
)

// Incoming is content for a path in the agent. It is stored byte for byte.
type Incoming struct {
	Path    string
	Content []byte
}

// Put adds files or replaces them, all or none. With carefully, to replace any is a concern.
func Put(a *agent.Agent, files []Incoming, carefully bool, agreed []string) (Outcome, error) {
	return changeFiles(a, agreed, func(e *edit) error {
		written := map[string]bool{}
		for _, incoming := range files {
			file, found, err := locate(e.Tx.Reader(), incoming.Path)
			if err != nil {
				return err
			}
			if written[file.Path] {
				return fault.New(fault.Refused, "two of the files would be named %s", title(file.Path)).WithHint("Rename one of them.")
			}
			if written[file.Path] = true; found && e.holds(file, incoming.Content) {
				continue
			}
			switch {
			case file.Protection == ReadOnly:
				e.concern("This replaces %s, which is read-only.", title(file.Path))
			case found && carefully:
				e.concern("This replaces %s.", title(file.Path))
			}
			if err := e.put(file, incoming.Content); err != nil {
				return err
			}
		}
		return nil
	})
}

// holds reports whether a write would change nothing, and so need not cost the file its authorization.
func (e *edit) holds(file adf.WorkFile, content []byte) bool {
	if file.Size != int64(len(content)) {
		return false
	}
	old, err := load(e.Tx.Reader(), file.Path)
	return err == nil && !old.unverified() && bytes.Equal(old.Content, content)
}

func (e *edit) put(file adf.WorkFile, content []byte) error {
	if decoded, isUTF16 := fromUTF16(content); isUTF16 && !isText(content) {
		e.lookForSecrets(title(file.Path), []byte(decoded))
		e.Note("%s is saved as UTF-16, which the agent cannot read as text. Editing it here turns it into UTF-8.", title(file.Path))
	}
	if file.Authorized {
		e.noteWithdrawn(file.Path)
	}
	e.MarkCodeReviewed(file.Path) // nothing is left of the code that was held back
	return e.write(file, content)
}

func (e *edit) write(file adf.WorkFile, content []byte) error {
	if len(content) > MaxFileSize {
		return tooLarge(title(file.Path))
	}
	e.noticeEmptying(file.Path, int(file.Size), len(content))
	e.lookForSecrets(title(file.Path), content)
	e.Log("file_written", file.Path, "Wrote the file %s", file.Path)
	return e.Tx.PutFile(adf.WorkFile{Path: file.Path, Content: content, MimeType: mimeType(file, content)})
}

// Remove deletes a file for good.
func Remove(a *agent.Agent, name string, agreed []string) (Outcome, error) {
	return changeFile(a, name, agreed, func(e *edit, file adf.WorkFile) error {
		e.noticeLoss(file)
		e.MarkCodeReviewed(file.Path)
		e.Log("file_removed", file.Path, "Removed the file %s", file.Path)
		return e.Tx.DeleteFile(file.Path)
	})
}

// Rename never replaces another file. Protection and authorization go along.
func Rename(a *agent.Agent, from, to string, agreed []string) (Outcome, error) {
	return changeFile(a, from, agreed, func(e *edit, file adf.WorkFile) error {
		target, taken, err := locate(e.Tx.Reader(), to)
		if err != nil {
			return err
		}
		if taken {
			return fault.New(fault.Failed, "the agent already has a file %s", title(target.Path)).WithCode(fault.Exists).
				WithHint("Choose another name, or remove that file first.")
		}
		e.noticeLoss(file)
		if err := e.Tx.RenameFile(file.Path, target.Path); err != nil {
			return err
		}
		if e.RequireReviewedCode(file.Path) != nil {
			e.MarkCodeReviewed(file.Path)
			e.HoldBackCode(target.Path)
		}
		e.Log("file_renamed", target.Path, "Renamed the file %s to %s", file.Path, target.Path)
		return nil
	})
}

// Protect sets what the agent may do to a file without asking.
func Protect(a *agent.Agent, name, protection string) (Outcome, error) {
	if !slices.Contains([]string{Unprotected, NoDelete, ReadOnly}, protection) {
		return Outcome{}, fault.New(fault.Usage, "a protection is %s, %s or %s", Unprotected, NoDelete, ReadOnly)
	}
	return changeFile(a, name, nil, func(e *edit, file adf.WorkFile) error {
		e.Log("file_protected", file.Path, "Set the protection of %s to %s", file.Path, protection)
		return e.Tx.ProtectFile(file.Path, protection)
	})
}

func changeFiles(a *agent.Agent, agreed []string, do func(*edit) error) (Outcome, error) {
	return change(a, agreed, func(e *edit) error {
		if err := e.requireFilesOpen(); err != nil {
			return err
		}
		if err := do(e); err != nil {
			return err
		}
		return e.Tx.ReloadCode()
	})
}

func changeFile(a *agent.Agent, name string, agreed []string, do func(*edit, adf.WorkFile) error) (Outcome, error) {
	return changeFiles(a, agreed, func(e *edit) error {
		file, found, err := locate(e.Tx.Reader(), name)
		if !found {
			return cmp.Or(err, adf.NoFile(name))
		}
		return do(e, file)
	})
}

// noticeEmptying is for what a failed editor, or a failed command before a pipe, leaves.
func (e *edit) noticeEmptying(name string, before, after int) {
	if before > 0 && after == 0 {
		e.concern("The new content is empty, so this empties %s.", title(name))
	}
}

// noticeLoss is for a file that is about to leave its path.
func (e *edit) noticeLoss(file adf.WorkFile) {
	if file.Protection != Unprotected {
		e.concern("%s is protected: the agent is meant to keep it.", title(file.Path))
	}
	if point := filteredBy(e.State, file.Path); point != "" {
		e.concern("%s is the code of the %s filter. Nothing passes a filter whose file is missing.", title(file.Path), point)
	} else if slices.ContainsFunc(e.Code, func(code adf.CodeFile) bool { return code.Path == file.Path && code.Referenced }) {
		e.concern("The agent's settings or timers name %s, and will not find it.", title(file.Path))
	}
}

func (e *edit) noteWithdrawn(name string) {
	e.Note("%s is no longer authorized.", title(name))
	if point := filteredBy(e.State, name); point != "" && e.Settings().Security.AuthorizedFiltersOnly {
		e.Note("Until it is again, nothing passes the %s filter.", point)
	}
}

// locate gives a file without its content or, if there is none, only the path that a new one would get.
// The exact path comes first, since another program may have stored one that Keyward would not.
func locate(reader *adf.Reader, typed string) (file adf.WorkFile, found bool, err error) {
	name, invalid := cleanPath(typed)
	for _, candidate := range slices.Compact([]string{typed, name}) {
		if candidate == "" {
			continue
		}
		files, err := reader.WorkFiles(candidate)
		if err != nil {
			return file, false, err
		}
		if len(files) > 0 && files[0].Path == candidate {
			return files[0], true, nil
		}
	}
	return adf.WorkFile{Path: name}, false, invalid
}

// cleanPath spells a path as the agent's own tools take it.
func cleanPath(typed string) (string, error) {
	const longest = 1024
	slashed := strings.ReplaceAll(strings.TrimSpace(typed), `\`, "/")
	name, problem := norm.NFC.String(path.Clean("/" + slashed)[1:]), ""
	switch {
	case name == "" || strings.HasSuffix(slashed, "/"):
		problem = "does not end with a file's name"
	case slices.Contains(strings.Split(slashed, "/"), ".."):
		problem = "has .. in it"
	case !utf8.ValidString(typed) || strings.ContainsFunc(name, text.Unsafe):
		problem = "has an invisible character in it"
	case len(name) > longest:
		problem = "is past the limit of 1,024 bytes"
	default:
		return name, nil
	}
	return "", fault.New(fault.Refused, "the path %.200q %s", typed, problem).WithHint("A path in an agent is like notes/today.md.")
}

// mimeType goes by the content as well, since other programs read a file as text only if its type says so.
func mimeType(file adf.WorkFile, content []byte) string {
	const binary = "application/octet-stream"
	extension := strings.ToLower(path.Ext(file.Path))
	if isText(content) {
		if file.MimeType != "" && file.MimeType != binary {
			return file.MimeType
		}
		return cmp.Or(map[string]string{
			".md": "text/markdown", ".json": "application/json", ".js": "text/javascript", ".mjs": "text/javascript", ".html": "text/html",
			".css": "text/css", ".csv": "text/csv", ".svg": "image/svg+xml", ".pdf": "application/pdf",
		}[extension], "text/plain")
	}
	if kind := mime.TypeByExtension(extension); kind != "" && !strings.HasPrefix(kind, "text/") {
		return kind
	}
	return binary
}

func tooLarge(name string) error {
	return fault.New(fault.Refused, "%s is past the limit of 8 MiB for one file", name)
}
