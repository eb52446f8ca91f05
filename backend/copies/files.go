package copies

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/merge"
	"keyward/backend/reach"
	"keyward/backend/receipt"
)

func (p *plan) files() error {
	both, err := p.pairTable(adf.FilesTable)
	if err != nil {
		return err
	}
	// A file that is stored alike and has the same past is not read again, unless it is code.
	var paths []string
	ids, err := p.unmatched(both, without(both.columns, "created_at", "updated_at"))
	for _, s := range p.sides() {
		err = cmp.Or(err, s.reader.Records(s.tables[adf.FilesTable].Only("path"), ids[s], func(row adf.Record) error {
			paths = append(paths, row.Text("path"))
			return nil
		}))
		for _, code := range s.Code {
			paths = append(paths, code.Path)
		}
		for item, version := range s.versions {
			if (item.Kind == adf.FileItem || item.Kind == adf.ProtectionItem) && !version.Equal(p.opposite(s).versions[item]) {
				paths = append(paths, item.Name)
			}
		}
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if err == nil {
			err = cmp.Or(p.file(both, path), stopped(p.ctx))
		}
	}
	return err
}

// storedFile is the zero value for a file that is not there.
type storedFile struct{ adf.Record }

func (f storedFile) present() bool { return f.Values != nil }

func (f storedFile) content() []byte { return []byte(f.Text("content")) }

func (f storedFile) shown() string {
	if content := f.content(); merge.LinesOf(content) == nil || f.Seal == adf.Altered {
		return "(" + humanize.Bytes(uint64(len(content))) + " that cannot be shown as text)"
	}
	return f.Text("content") + string(f.Appended())
}

func (s *side) storedFile(path string) (storedFile, error) {
	row, err := s.reader.RecordAt(s.tables[adf.FilesTable], "path", path)
	return storedFile{row}, err
}

// judgedFile is storedFile, and fails if that is not the code which was held to the side's receipt.
func (s *side) judgedFile(path string) (storedFile, error) {
	file, err := s.storedFile(path)
	isAnother := func(code adf.CodeFile) bool {
		return code.Path == path && !bytes.Equal(code.Content, file.AsCode().Content)
	}
	if err == nil && slices.ContainsFunc(s.Code, isAnother) {
		err = fault.New(fault.Refused, "%s has more than one content for the code in %.200q", s.name, path).
			WithHint("Nothing was changed. That file is damaged or forged.")
	}
	return file, err
}

// isMemory marks the files that an agent keeps adding to wherever it runs.
func isMemory(path string) bool { return path == "mind.md" || strings.HasPrefix(path, "mind/") }

func (p *plan) file(both tablePair, path string) error {
	ours, err := p.ours.judgedFile(path)
	theirs, theirErr := p.theirs.judgedFile(path)
	if err = cmp.Or(err, theirErr); err != nil {
		return err
	}
	t := thing{item: adf.Item{Kind: adf.FileItem, Name: path}, subject: "file " + path, keepsBothAdditions: isMemory(path)}
	if !ours.present() && !theirs.present() { // deleted in both, or left out of both because they have it alike
		for _, t.item.Kind = range []adf.Kind{adf.FileItem, adf.ProtectionItem} {
			t.ours.version, t.theirs.version = p.ours.versions[t.item], p.theirs.versions[t.item]
			p.alike(t)
		}
		return nil
	}
	t.ours, t.theirs = p.ours.hold(t.item, ours.FileContent(), ours.shown), p.theirs.hold(t.item, theirs.FileContent(), theirs.shown)
	// One that is only sealed anew on each side, as after a push, need not be read.
	if err := cmp.Or(p.requireOpen(p.ours, ours.Record), p.requireOpen(p.theirs, theirs.Record)); err != nil && !t.sameState() {
		return err
	}
	files := map[*side]storedFile{p.ours: ours, p.theirs: theirs}
	merged, sources := p.fileContent(t, files)
	p.sources[path] = sources

	changed := map[string]any{"path": path}
	if ours.present() && theirs.present() {
		changed["protection"] = p.protection(path, ours.Text("protection"), theirs.Text("protection"))
	}
	authorized := p.authorized(path, files, sources)
	if changed["authorized"] = authorized; len(sources) == 0 {
		changed["content"], changed["size"] = []byte(merged), len(merged)
		changed["updated_at"] = max(ours.Text("updated_at"), theirs.Text("updated_at"))
	}
	source := p.ours
	if len(sources) == 1 {
		source = sources[0]
	}
	protection, _ := changed["protection"].(string)
	if len(sources) == 0 || source == p.theirs || authorized != ours.AsCode().Authorized ||
		(protection != "" && protection != ours.Text("protection")) {
		p.then(func(e *custody.Edit) error { return p.putFile(e, both, source, changed) })
	}
	return nil
}

// fileContent gives the sides whose state of a file stays. If that is neither's, it gives the text that they make together.
func (p *plan) fileContent(t thing, files map[*side]storedFile) (merged string, sources []*side) {
	ours, theirs := files[p.ours], files[p.theirs]
	same := bytes.Equal(ours.content(), theirs.content()) && bytes.Equal(ours.Appended(), theirs.Appended())
	if t.ours.present == t.theirs.present && (same || ((ours.Seal == adf.Locked || theirs.Seal == adf.Locked) && t.sameState())) {
		p.alike(t)
		return "", p.sides()
	}
	if merged, ok := p.byLine(t); ok {
		return merged, nil
	}
	winner := cmp.Or(t.newer(), p.editedAlone(t, ours, theirs))
	if stays := files[p.side(winner)]; winner == "" || stays.Seal == adf.Altered || p.side(winner).hasReplacedCode(stays) {
		return "", []*side{p.side(p.settle(t))}
	}
	return "", []*side{p.side(p.take(t, winner, ""))}
}

// editedAlone is for a file with no versions, of which one side is still as it was made.
func (p *plan) editedAlone(t thing, ours, theirs storedFile) merge.Side {
	made := ours.Text("created_at")
	isAsMade := func(file storedFile, state held) bool {
		return file.Text("updated_at") == made && len(state.version.Seen) == 1
	}
	switch {
	case made == "" || made != theirs.Text("created_at") || t.ours.version.SharesPast(t.theirs.version):
	case isAsMade(ours, t.ours) && theirs.Text("updated_at") > made:
		return merge.Theirs
	case isAsMade(theirs, t.theirs) && ours.Text("updated_at") > made:
		return merge.Ours
	}
	return ""
}

// hasReplacedCode reports whether a file is code that the owner has since replaced or withdrawn elsewhere.
func (s *side) hasReplacedCode(file storedFile) bool {
	return file.present() && slices.ContainsFunc(reach.CodeIDs(file.AsCode()), func(id string) bool {
		removal, lost := s.loses(receipt.CapabilityRight, id)
		return lost && removal.IsListed()
	})
}

func (p *plan) protection(path, ours, theirs string) string {
	t := thing{item: adf.Item{Kind: adf.ProtectionItem, Name: path}, subject: "protection of " + path}
	t.ours, t.theirs = p.ours.hold(t.item, adf.ProtectionContent(ours), nil), p.theirs.hold(t.item, adf.ProtectionContent(theirs), nil)
	t.ours.present, t.theirs.present = true, true
	strictness := func(protection string) int { return slices.Index([]string{"no_delete", "read_only"}, protection) }
	var winner merge.Side
	switch {
	case ours == theirs || t.newer() != "":
		winner = p.decide(t, ours == theirs)
	case strictness(theirs) > strictness(ours):
		winner = p.take(t, merge.Theirs, "stricter")
	default:
		winner = p.take(t, merge.Ours, "stricter")
	}
	if winner == merge.Theirs {
		return theirs
	}
	return ours
}

// authorized stays only for the very content that a side trusts, and that neither has stopped trusting.
func (p *plan) authorized(path string, files map[*side]storedFile, sources []*side) (stays bool) {
	withdrawn := false
	for _, s := range sources {
		code := files[s].AsCode()
		id := reach.AuthorizedID(code)
		_, lost := s.loses(receipt.CapabilityRight, id)
		stays = stays || (code.Authorized && !lost && p.vouchesFor(s, path))
		withdrawn = withdrawn || !code.Authorized && (slices.Contains(s.standing.Reach.Capabilities, id) ||
			slices.ContainsFunc(s.standing.Since(p.opposite(s).standing), func(removal receipt.Removal) bool {
				kind, subject := removal.Right()
				return kind == receipt.CapabilityRight && subject == id
			}))
	}
	stays = stays && !withdrawn
	for _, s := range sources {
		if len(sources) == 2 && files[s].AsCode().Authorized && !files[p.opposite(s)].AsCode().Authorized {
			p.onlyIn("authorization of "+path, s, stays)
		}
	}
	if len(sources) == 0 && (files[p.ours].AsCode().Authorized || files[p.theirs].AsCode().Authorized) {
		p.notes = append(p.notes, "The merged "+path+" is not authorized, since nobody has read it as it is now.")
	}
	return stays
}

// reviewedCode are the paths whose content, as it will be, a side has approved as code.
func (p *plan) reviewedCode() map[string]bool {
	reviewed := map[string]bool{}
	for _, s := range p.sides() {
		for _, file := range s.Code {
			if slices.Contains(p.sources[file.Path], s) && p.vouchesFor(s, file.Path) {
				reviewed[file.Path] = true
			}
		}
	}
	return reviewed
}

// vouchesFor reports whether a side's receipt covers a file as code. Text that was appended to encrypted code is no part of that.
func (p *plan) vouchesFor(s *side, path string) bool {
	staysSealed := p.side(p.merging.Privacy).Sealing().Now == adf.Workspace
	return !slices.Contains(s.standing.Unreviewed, path) && slices.ContainsFunc(s.Code, func(file adf.CodeFile) bool {
		return file.Path == path && (staysSealed || !s.Sealing().HasAppended(file))
	})
}

// putFile gives our file a side's row with some columns changed, or deletes it if that side has none.
func (p *plan) putFile(e *custody.Edit, both tablePair, source *side, changed map[string]any) error {
	path, _ := changed["path"].(string)
	old, err := p.ours.storedFile(path)
	if err != nil {
		return err
	}
	row := old
	if _, rewritten := changed["content"]; source == p.theirs {
		row, err = source.storedFile(path)
	} else if !rewritten { // the content stays as it is stored
		row = storedFile{adf.Record{Values: map[string]any{}}}
	}
	switch {
	case err != nil:
		return err
	case !row.present():
		return e.Tx.DeleteFile(path)
	}
	if maps.Copy(row.Values, changed); old.present() {
		return e.Tx.Replace(both.target, old.Record, row.Record)
	}
	return e.Tx.Insert(both.target, row.Record)
}
