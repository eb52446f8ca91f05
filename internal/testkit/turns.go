package testkit

// AddTurns appends "Turn number 1." and so on to a conversation, by the owner and the agent in turn.
func AddTurns(t TB, path string, count int) {
	t.Helper()
	SQL(t, path, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO adf_loop (role, content_json, created_at)
		SELECT iif(i % 2, 'user', 'assistant'), '[{"type":"text","text":"Turn number ' || i || '."}]', 1700000000000 + i * 60000 FROM n`,
		count)
}
