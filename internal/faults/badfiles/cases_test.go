//go:build linux

package badfiles

import (
	"encoding/binary"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"keyward/backend/identity"
	. "keyward/internal/testkit"
)

// A spoiler turns a good agent into a bad file.
type spoiler func(t *testing.T, path string)

type badFile struct {
	name  string
	spoil spoiler
	// cause is part of the refusal.
	cause string
}

func sql(statements string, args ...any) spoiler {
	return func(t *testing.T, path string) { SQL(t, path, statements, args...) }
}

func content(change func(whole []byte) []byte) spoiler {
	return func(t *testing.T, path string) { OK(t, os.WriteFile(path, change(Must(os.ReadFile(path))), 0o600)) }
}

func replacedBy(create func(path string) error) spoiler {
	return func(t *testing.T, path string) {
		OK(t, os.Remove(path))
		OK(t, create(path))
	}
}

func repeated(count int, insert string) spoiler {
	return sql(fmt.Sprintf(`PRAGMA writable_schema = 1; WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) %s
		FROM n`, count, insert))
}

func slots(slot string, count int) spoiler {
	return sql(`UPDATE adf_identity SET value = ? WHERE purpose = 'crypto:envelope:credentials'`,
		`{"v":1,"slots":[`+strings.Repeat(slot+",", count-1)+slot+`]}`)
}

func scryptCost(field string, value int) spoiler {
	return sql(`UPDATE adf_identity SET value = json_set(CAST(value AS TEXT), '$.slots[#-1].kdf_params.' || ?, ?)
		WHERE purpose = 'crypto:envelope:credentials'`, field, value)
}

func config(member string) spoiler {
	return sql(`UPDATE adf_config SET config_json = '{' || ? || ',' || substr(config_json, 2)`, member)
}

// declared writes the schema directly, as only a forger would.
func declared(kind, name, definition string) spoiler {
	return sql(`DROP TABLE IF EXISTS `+name+`; PRAGMA writable_schema = 1; INSERT INTO sqlite_schema VALUES (?1, ?2, ?2, 0, ?3)`,
		kind, name, definition)
}

// loopPages puts levels above the workspace's rows, each naming the next 400 times: 400^4 visits in five pages.
func loopPages(t *testing.T, path string) {
	const pageSize, fanOut = 4096, 400
	below := uint32(Must(strconv.Atoi(Query(t, path, `SELECT rootpage FROM sqlite_schema WHERE name = 'adf_files'`))))
	whole := Must(os.ReadFile(path))
	SQL(t, path, `PRAGMA writable_schema = 1; UPDATE sqlite_schema SET rootpage = ? WHERE name = 'adf_files'`, len(whole)/pageSize+4)
	whole = Must(os.ReadFile(path))
	for range 4 {
		page := make([]byte, pageSize)
		page[0] = 5 // an interior page of a table
		binary.BigEndian.PutUint16(page[3:], fanOut)
		binary.BigEndian.PutUint16(page[5:], pageSize-8)
		binary.BigEndian.PutUint32(page[8:], below)
		binary.BigEndian.PutUint32(page[pageSize-8:], below)
		for cell := range fanOut {
			binary.BigEndian.PutUint16(page[12+2*cell:], pageSize-8)
		}
		whole = append(whole, page...)
		below = uint32(len(whole) / pageSize)
	}
	binary.BigEndian.PutUint32(whole[28:], below) // the number of pages
	OK(t, os.WriteFile(path, whole, 0o600))
}

const (
	endless       = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) AS key, 1 AS value FROM n`
	smallOrderDID = "did:key:z6MkeXATEjyXENzBXBxgC5EHk2JE5aqd7qMGGtDpLUH1e2Sj" // the point (0, 1)
	codeFile      = `INSERT INTO adf_files SELECT 'f' || i, zeroblob(%d), NULL, 0, 'none', 1, '', ''`
)

func badFiles() []badFile {
	return []badFile{
		{"empty", content(func([]byte) []byte { return nil }), "is empty"},
		{"cut within the header", content(func(whole []byte) []byte { return whole[:50] }), "cut short"},
		{"cut in half", content(func(whole []byte) []byte { return whole[:len(whole)/2] }), "cut short"},
		{"cut by one page", content(func(whole []byte) []byte { return whole[:len(whole)-4096] }), "cut short"},
		{
			"pages overwritten", content(func(whole []byte) []byte { return append(whole[:4096:4096], make([]byte, len(whole)-4096)...) }),
			"corrupt",
		},
		{
			"a picture", content(func([]byte) []byte { return []byte("\x89PNG\r\n\x1a\n" + strings.Repeat("pixels", 2000)) }),
			"not an SQLite database",
		},
		{"another program's database", func(t *testing.T, path string) {
			OK(t, os.Remove(path))
			SQL(t, path, `CREATE TABLE bookmarks (url)`)
		}, "another program's"},
		{"a folder", replacedBy(func(path string) error { return os.Mkdir(path, 0o700) }), "is a folder"},
		{"a named pipe", replacedBy(func(path string) error { return syscall.Mkfifo(path, 0o600) }), "is a pipe"},
		{"a pipe as its log", func(t *testing.T, path string) { OK(t, syscall.Mkfifo(path+"-wal", 0o600)) }, "not an ordinary file"},
		{"an old schema", sql(`UPDATE adf_meta SET value = '20' WHERE key = 'adf_schema_version'`), "older than 21"},
		{"a missing table", sql(`DROP TABLE adf_identity`), "adf_identity is missing"},
		{"a missing column", sql(`ALTER TABLE adf_identity DROP COLUMN salt`), "not in the agent format"},

		{"an endless view", sql(`DROP TABLE adf_meta; CREATE VIEW ADF_META AS ` + endless), "view or a virtual table"},
		{"a view as the receipt", sql(`DROP TABLE keyward_receipt; CREATE VIEW keyward_receipt AS ` + endless), "view or a virtual table"},
		{"a virtual table", sql(`DROP TABLE adf_logs; CREATE VIRTUAL TABLE adf_logs USING fts5(message)`), "view or a virtual table"},
		{"a view declared as a table", declared("table", "adf_meta", `CREATE VIEW adf_meta AS `+endless), "file"},
		{
			"a computed column",
			sql(`ALTER TABLE adf_identity DROP COLUMN salt; ALTER TABLE adf_identity ADD COLUMN salt AS (zeroblob(9e8))`),
			"computed columns",
		},

		{"a config of 9 MiB", config(`"padding":"` + strings.Repeat("x", 9<<20) + `"`), "8 MiB"},
		{"a config of 200 MiB", sql(`UPDATE adf_config SET config_json = CAST(zeroblob(200 << 20) AS TEXT)`), "8 MiB"},
		{"a config 101 deep", config(`"deep":` + strings.Repeat("[", 101) + strings.Repeat("]", 101)), "100"},
		{"a config of four million values", config(`"many":[` + strings.Repeat("0,", 4_000_000) + `0]`), "250,000"},
		{
			"a secret past 1 MiB", sql(`INSERT INTO adf_identity (purpose, value) VALUES ('big', zeroblob((1 << 20) + 1))`),
			`"big" is past the limit of 1 MiB`,
		},
		{"a secret of 200 MiB", sql(`INSERT INTO adf_identity (purpose, value) VALUES ('big', zeroblob(200 << 20))`), "1 MiB"},
		{"a name of 200 MiB", sql(`INSERT INTO adf_identity (purpose, value) VALUES (CAST(zeroblob(200 << 20) AS TEXT), 'x')`), "8 MiB"},
		{"200 secrets of 1 MiB", repeated(200, `INSERT INTO adf_identity (purpose, value) SELECT 's' || i, zeroblob(1 << 20)`), "32 MiB"},
		{"10,001 secrets", repeated(10_000, `INSERT INTO adf_identity (purpose, value) SELECT 's' || i, 'x'`), "10,000 secrets"},
		{
			"10,001 certificates", repeated(9_999, `INSERT INTO adf_attestations (issuer, subject, role, issued_at, signature, raw_json)
				SELECT '', '', '', '', '', '{}'`), "10,000 certificates",
		},
		{
			"10,001 timers", repeated(10_001, `INSERT INTO adf_timers (schedule_json, next_wake_at, created_at) SELECT '{}', 0, 0`),
			"10,000 timers",
		},
		{"10,001 code files", repeated(10_001, fmt.Sprintf(codeFile, 1)), "10,000 code files"},
		{"a code file of 200 MiB", repeated(1, fmt.Sprintf(codeFile, 200<<20)), "8 MiB"},
		{"a schema of 20 MB", repeated(200, `INSERT INTO sqlite_schema SELECT 'view', 'v' || i, 'v' || i, 0,
			'CREATE VIEW v' || i || ' AS SELECT 1 IN (' || replace(hex(zeroblob(25000)), '0', '1,') || '1)'`), "table definitions"},
		{
			"100,000 views", repeated(100_000, `INSERT INTO sqlite_schema
				SELECT 'view', 'v' || i, 'v' || i, 0, 'CREATE VIEW v' || i || ' AS SELECT 1'`), "table definitions",
		},
		{"pages that point at each other", loopPages, "loops"},
		{"257 slots", slots(`{"type":"runtime"}`, 257), "limit of 256"},
		{"5 password slots", slots(`{"type":"password"}`, 5), "limit of 4"},
		{"scrypt of 16 GiB", scryptCost("N", 1<<24), "512 MiB"},
		{"scrypt with a p of 5", scryptCost("p", 5), "p of 4"},
		{"PBKDF2 of a billion rounds", sql(`DELETE FROM adf_identity WHERE purpose GLOB 'crypto:envelope:*';
			UPDATE adf_identity SET encryption_algo = 'aes-256-gcm', salt = zeroblob(12), kdf_params = ?1;
			INSERT INTO adf_identity (purpose, value) VALUES ('crypto:kdf:salt', hex(zeroblob(32))), ('crypto:kdf:params', ?1)`,
			`{"iterations":1000000000,"digest":"sha512","keyLength":32}`), "10,000,000"},

		{"a descriptor that is not JSON", slots(`{`, 1), "credentials envelope is damaged"},
		{"another agent's public key", sql(`UPDATE adf_identity SET value = ? WHERE purpose = 'crypto:signing:public_key'`,
			Must(identity.NewSigningKey().DID().SPKI())), "does not match its DID"},
		{"a small-order DID", sql(`UPDATE adf_meta SET value = ? WHERE key = 'adf_did'`, smallOrderDID), "small-order"},
	}
}
