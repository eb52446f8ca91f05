package copies

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/merge"
	"keyward/internal/text"
)

// keyedRule is for a table whose rows are told apart by a key, and have no order.
type keyedRule struct {
	// subject is empty for a table that nobody need hear of.
	subject, noun string
	// state are the columns that change as a row is dealt with. stages are the values of the first, from the earliest; any other is later.
	state, stages []string
}

func keyedRuleFor(table string) keyedRule {
	switch table {
	case string(adf.Inbox):
		return keyedRule{"inbox", "message", []string{"status"}, []string{"unread", "read"}}
	case string(adf.Outbox):
		return keyedRule{"outbox", "message", []string{"status", "status_code", "delivered_at", "address"},
			[]string{"pending", "failed", "sent"}}
	case adf.TasksTable:
		state := []string{"status", "result", "error", "completed_at", "approval_meta", "requires_authorization", "executor_managed"}
		return keyedRule{"tasks", "task", state, []string{"pending", "pending_approval", "running"}}
	case adf.SeenTable:
		return keyedRule{state: []string{"inbox_id"}}
	default:
		return keyedRule{subject: "table " + table, noun: "row"}
	}
}

type keyedRow struct {
	brief adf.Record
	// content is all but the state, and whole is all. Of two rows with the same content, the one that is further on stays.
	content, whole string
	stage, filled  int
	removed        adf.Removed
	shown          string
}

func (r keyedRow) compare(other keyedRow) int {
	return cmp.Or(cmp.Compare(r.stage, other.stage), cmp.Compare(r.filled, other.filled), cmp.Compare(r.whole, other.whole))
}

// keyedRows reads some rows of a side. In a table with no key, each is told apart by all that it holds.
func (p *plan) keyedRows(s *side, both tablePair, rule keyedRule, ids []int64) (rows map[string]keyedRow, order []string, _ error) {
	const shownRows = 200
	table, repeats := s.tables[both.name], map[string]int{}
	rows = map[string]keyedRow{}
	err := s.reader.Records(table, ids, func(record adf.Record) error {
		row := keyedRow{
			brief: table.Brief(record), content: digestOf(record, without(both.shared, rule.state...)),
			whole:  digestOf(record, both.shared),
			filled: both.filled(record), removed: adf.Removed{Table: both.name, Key: record.Text("id")},
		}
		if len(rule.stages) > 0 {
			if row.stage = slices.Index(rule.stages, record.Text(rule.state[0])); row.stage < 0 {
				row.stage = len(rule.stages)
			}
		}
		if len(order) < shownRows {
			row.shown = shownRow(record, both.shared)
		}
		key := row.content
		if len(both.target.Key) > 0 {
			key = digestOf(record, both.target.Key)
		}
		repeats[key]++
		key += fmt.Sprint(repeats[key])
		rows[key], order = row, append(order, key)
		return p.requireOpen(s, record)
	})
	return rows, order, err
}

func shownRow(record adf.Record, columns []string) string {
	var values []string
	for _, column := range columns {
		switch value := record.Values[column].(type) {
		case string:
			values = append(values, column+": "+value[:min(len(value), 2000)])
		case int64, float64:
			values = append(values, fmt.Sprint(column, ": ", value))
		}
	}
	return strings.Join(values, ", ")
}

func (p *plan) keyed(both tablePair) error {
	rule, counts := keyedRuleFor(both.name), tally{}
	ids, err := p.unmatched(both, both.columns)
	ours, ourOrder, ourErr := p.keyedRows(p.ours, both, rule, ids[p.ours])
	theirs, theirOrder, theirErr := p.keyedRows(p.theirs, both, rule, ids[p.theirs])
	if err = cmp.Or(err, ourErr, theirErr); err != nil {
		return err
	}
	var clashing []string
	for _, key := range ourOrder {
		row := ours[key]
		switch twin, shared := theirs[key]; {
		case !shared && p.theirs.removed[row.removed]:
			counts[tallied{deleted, p.theirs}]++
			p.then(func(e *custody.Edit) error { return e.Tx.Delete(both.target, row.brief) })
		case !shared:
			counts[tallied{onlyThere, p.ours}]++
		case row.content != twin.content:
			clashing = append(clashing, key)
		case row.compare(twin) > 0:
			counts[tallied{further, p.ours}]++
		case row.compare(twin) < 0:
			counts[tallied{further, p.theirs}]++
			p.bring(both, twin.brief, &row.brief, nil)
		}
	}
	if len(clashing) > 0 && p.clash(rule, clashing, ours, theirs) == merge.Theirs {
		for _, key := range clashing {
			p.bring(both, theirs[key].brief, new(ours[key].brief), nil)
		}
	}
	for _, key := range theirOrder {
		switch _, shared := ours[key]; {
		case shared:
		case p.ours.removed[theirs[key].removed]:
			counts[tallied{deleted, p.ours}]++
		default:
			counts[tallied{onlyThere, p.theirs}]++
			p.bring(both, theirs[key].brief, nil, nil)
		}
	}
	if rule.subject != "" {
		p.report(rule.subject, rule.noun, counts)
	}
	return nil
}

// clash is one conflict for all rows of a table that have one key and two contents.
func (p *plan) clash(rule keyedRule, keys []string, ours, theirs map[string]keyedRow) merge.Side {
	var state strings.Builder
	show := func(rows map[string]keyedRow) Shown {
		var lines strings.Builder
		for _, key := range keys {
			if state.WriteString(rows[key].content); rows[key].shown != "" {
				lines.WriteString(rows[key].shown + "\n")
			}
		}
		return p.show(held{present: true, shown: lines.String})
	}
	a, b := show(ours), show(theirs)
	return p.conflict(rule.subject, text.Count(len(keys), rule.noun)+" with the same key and different content", state.String(), a, b)
}

// bring plans to copy a row of theirs, with some columns changed, in place of one of ours or as a new one.
func (p *plan) bring(both tablePair, brief adf.Record, old *adf.Record, changed map[string]any) {
	p.then(func(e *custody.Edit) error {
		row, err := p.theirs.reader.Refetch(p.theirs.tables[both.name], brief)
		if err != nil {
			return err
		}
		if maps.Copy(row.Values, changed); old != nil {
			return e.Tx.Replace(both.target, *old, row)
		}
		return e.Tx.Insert(both.target, row)
	})
}
