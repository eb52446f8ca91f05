package copies

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/merge"
)

// sequenceRule is for a table whose rows are numbered as they are added, so that two copies give the same numbers to different rows.
type sequenceRule struct {
	// subject is empty for a table that nobody need hear of.
	subject, noun string
	// number is the column that numbers the rows.
	number string
	// isConversation is set where rows form exchanges, and may be summaries of earlier ones.
	isConversation bool
}

func sequenceRules() map[string]sequenceRule {
	return map[string]sequenceRule{
		adf.TurnsTable: {"conversation", "row", "seq", true},
		adf.AuditTable: {"cleared history", "record", "id", false},
		adf.LogsTable:  {number: "id"},
	}
}

// sequenceRow is what is kept of a row while its place is worked out.
type sequenceRow struct {
	merge.Step
	side *side
	// number is its own, and place what orders it, which differs for a summary of ADF Studio's.
	number, place int64
	// from is set for a summary of Keyward's: the place of the first row that it does not cover.
	from    int64
	filled  int
	removed adf.Removed
}

// tail reads a side's rows from where the two histories part, in their order.
func (p *plan) tail(s *side, both tablePair, rule sequenceRule, digests []adf.RowDigest) (rows []*sequenceRow, _ error) {
	ids := make([]int64, len(digests))
	for i, digest := range digests {
		ids[i] = digest.ID
	}
	repeats := map[string]int{}
	err := s.reader.Records(s.tables[both.name], ids, func(record adf.Record) error {
		row := &sequenceRow{Step: merge.Step{At: record.Integer("created_at"), Opens: true}, side: s, number: record.ID, place: record.ID}
		if row.filled = both.filled(record); rule.isConversation {
			row.readTurn(record)
		}
		id := digestOf(record, without(both.shared, rule.number, "ord"))
		repeats[id]++
		row.ID, rows = fmt.Sprint(id, repeats[id]), append(rows, row)
		return p.requireOpen(s, record)
	})
	slices.SortStableFunc(rows, func(a, b *sequenceRow) int { return cmp.Compare(a.place, b.place) })
	return rows, err
}

// readTurn also takes out of the record what a merge may change in a summary, so that it stays the same row.
func (r *sequenceRow) readTurn(record adf.Record) {
	r.removed, r.Opens = adf.RemovedTurn(r.At, record.Text("role")), false
	if record.Values["ord"] != nil {
		r.place = record.Integer("ord")
	}
	if record.Text("role") != "user" {
		return
	}
	blocks, _ := jsonv.Parse(record.Text("content_json")) // what cannot be read is taken for words
	r.Answers = slices.ContainsFunc(blocks.Items(), func(block *jsonv.Value) bool { return block.Get("type").Str() == "tool_result" })
	first := firstBlock(blocks)
	r.Opens = first.Get(rowMark, "opens") != nil || (!r.Answers && !strings.HasPrefix(first.Get("text").Str(), "[Context: "))
	if summary := first.Get(rowMark, "summary"); summary.Kind() == jsonv.Object {
		r.from = int64(summary.Get("from").Float())
		summary.Set("from", nil).Set("task", nil)
		record.Values["content_json"] = blocks.JSON()
	}
}

const rowMark = "keyward_row"

func firstBlock(blocks *jsonv.Value) *jsonv.Value {
	if len(blocks.Items()) == 0 {
		return nil
	}
	return blocks.Items()[0]
}

// tails starts earlier if a summary of ADF Studio's is placed among the rows that both have.
func (p *plan) tails(both tablePair, rule sequenceRule) (tails map[*side][]*sequenceRow, lastShared int64, err error) {
	ours, theirs, err := p.digests(both, both.columns)
	for start := commonStart(ours, theirs); err == nil; {
		var theirErr error
		tails = map[*side][]*sequenceRow{}
		tails[p.ours], err = p.tail(p.ours, both, rule, ours[start:])
		tails[p.theirs], theirErr = p.tail(p.theirs, both, rule, theirs[start:])
		earlier := start
		for _, row := range slices.Concat(tails[p.ours], tails[p.theirs]) {
			for earlier > 0 && row.place <= ours[earlier-1].ID {
				earlier--
			}
		}
		if err = cmp.Or(err, theirErr); earlier == start {
			if start > 0 {
				lastShared = ours[start-1].ID
			}
			break
		}
		start = earlier
	}
	return tails, lastShared, err
}

// placedRow is a row of the merged history. It is on one side, or on both.
type placedRow struct {
	ours, theirs *sequenceRow
	number, from int64
	// keepsTask is false once a summary no longer ends inside the turn that it names.
	keepsTask bool
}

func (r *placedRow) on(s *side) *sequenceRow {
	if s.which == merge.Theirs {
		return r.theirs
	}
	return r.ours
}

func (p *plan) sequence(both tablePair, rule sequenceRule) error {
	tails, number, err := p.tails(both, rule)
	if err != nil {
		return err
	}
	byID := map[string]*placedRow{}
	for _, row := range tails[p.ours] {
		byID[row.ID] = &placedRow{ours: row}
	}
	for _, row := range tails[p.theirs] {
		byID[row.ID] = cmp.Or(byID[row.ID], &placedRow{})
		byID[row.ID].theirs = row
	}
	steps, counts := map[*side][]merge.Step{}, tally{}
	for _, s := range p.sides() {
		for _, row := range tails[s] {
			switch other := p.opposite(s); {
			case byID[row.ID].on(other) != nil:
			case other.removed[row.removed]:
				if counts[tallied{deleted, other}]++; s == p.ours {
					p.then(func(e *custody.Edit) error { return e.Tx.Delete(both.target, adf.Record{ID: row.number}) })
				}
				continue
			default:
				counts[tallied{onlyThere, s}]++
			}
			steps[s] = append(steps[s], row.Step)
		}
	}
	if rule.subject != "" {
		p.report(rule.subject, rule.noun, counts)
	}
	order, lastShared := merge.Interleave(steps[p.ours], steps[p.theirs]), number
	rows := make([]*placedRow, len(order))
	for i, id := range order {
		rows[i] = byID[id]
		// No row gets a lower number than it has, so they can be moved from the last to the first without meeting.
		number = max(number+1, cmp.Or(rows[i].ours, rows[i].theirs).number, cmp.Or(rows[i].theirs, rows[i].ours).number)
		rows[i].number = number
	}
	isOurOrder := slices.EqualFunc(order, steps[p.ours], func(id string, step merge.Step) bool { return id == step.ID })
	if narrowed := p.placeSummaries(rows, lastShared); isOurOrder && !narrowed && len(both.columns) == len(both.shared) {
		return nil
	}
	for _, row := range slices.Backward(rows) {
		p.move(both, rule, row)
	}
	return nil
}

// placeSummaries lets each cover only the rows that it was written from, so that the model still reads the other side's.
// It reports whether one of ours now covers less.
func (p *plan) placeSummaries(rows []*placedRow, lastShared int64) (narrowed bool) {
	for _, summary := range rows {
		if cmp.Or(summary.ours, summary.theirs).from == 0 {
			continue
		}
		covers := func(s *side, row *placedRow) bool {
			return summary.on(s) == nil || (row.on(s) != nil && row.on(s).place < summary.on(s).from)
		}
		first := rows[max(0, slices.IndexFunc(rows, func(row *placedRow) bool { return !covers(p.ours, row) || !covers(p.theirs, row) }))]
		summary.from, summary.keepsTask = first.number, true
		for _, s := range p.sides() {
			if own := summary.on(s); own != nil && own.from <= lastShared {
				summary.from = min(summary.from, own.from)
			} else if own != nil && (first.on(s) == nil || first.on(s).place < own.from) {
				summary.keepsTask, narrowed = false, narrowed || (s == p.ours && first.ours != nil)
			}
		}
	}
	return narrowed
}

// move gives a row its number here, which in a private agent also seals it to that place.
func (p *plan) move(both tablePair, rule sequenceRule, row *placedRow) {
	source := cmp.Or(row.ours, row.theirs)
	if row.theirs != nil && row.theirs.filled > source.filled {
		source = row.theirs
	}
	if source == row.ours && source.number == row.number && source.place == row.number && source.from == row.from {
		return
	}
	p.then(func(e *custody.Edit) error {
		record, err := source.side.reader.Refetch(source.side.tables[both.name], adf.Record{ID: source.number})
		if err != nil {
			return err
		}
		if record.Values[rule.number] = row.number; rule.isConversation {
			record.Values["ord"] = nil
		}
		if row.from != 0 {
			blocks, _ := jsonv.Parse(record.Text("content_json")) // it was read before
			if summary := firstBlock(blocks).Get(rowMark, "summary").Set("from", jsonv.NewInt(int(row.from))); !row.keepsTask {
				summary.Set("task", nil)
			}
			record.Values["content_json"] = blocks.JSON()
		}
		if row.ours != nil {
			return e.Tx.Replace(both.target, adf.Record{ID: row.ours.number}, record)
		}
		return e.Tx.Insert(both.target, record)
	})
}
