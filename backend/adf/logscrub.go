package adf

// recentLog keeps a search of the log within SQLite's budget, so that a long one never blocks a change.
const recentLog = `id > (SELECT max(id) FROM adf_logs) - 1000000`

// RewriteLog passes the messages of one event through rewrite, those of this change too. It leaves those that it cannot open.
func (tx *Tx) RewriteLog(event string, rewrite func(message string) string) error {
	for i, entry := range tx.logs {
		if entry.Event == event {
			tx.logs[i].Message = rewrite(entry.Message)
		}
	}
	if !tx.reader.layout.tables[logTable.name] {
		return nil
	}
	sealing, rewritten := tx.reader.inForce(), map[string]any{}
	err := tx.reader.conn.each(`SELECT CAST(id AS TEXT), message FROM adf_logs WHERE `+recentLog+`
		AND event = ? AND octet_length(message) < 65536`,
		func(row record) (err error) {
			state := Intact
			message := sealing.openText(logTable, "message", row.loose(0), row[1], &state)
			if changed := rewrite(message); changed != message {
				rewritten[row.loose(0)], err = sealing.seal(logTable, "message", row.loose(0), changed, state)
			}
			return err
		}, event)
	for id, message := range rewritten {
		if err == nil {
			tx.scrub, err = true, tx.exec(`UPDATE adf_logs SET message = ? WHERE id = CAST(? AS INTEGER)`, message, id)
		}
	}
	return err
}

// Blank takes a key out of what programs note about an agent: its log, and the record of its runtime. It also clears the free space.
func (tx *Tx) Blank(key string) error {
	const shortest = 8 // anything shorter may well be a word
	if tx.scrub = true; len(key) < shortest {
		return nil
	}
	blank := func(table, column, where string) error {
		return tx.exec(`UPDATE `+table+` SET `+column+` = replace(`+column+`, ?1, '[key]') WHERE `+where+` AND instr(`+column+`, ?1)`, key)
	}
	err := blank("adf_meta", "value", `key = 'adf_effective_runtime'`)
	for column := range logTable.columns {
		if err == nil && tx.reader.layout.tables[logTable.name] && tx.reader.inForce().Now < logTable.scope {
			err = blank(logTable.name, column, recentLog)
		}
	}
	return err
}
