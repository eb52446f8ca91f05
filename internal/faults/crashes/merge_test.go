package crashes

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"keyward/backend/copies"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func (s stage) fork() string { return filepath.Join(string(s), "fork.adf") }

// prepareFork gives the other copy a new data key and a new value, and both a conversation of their own.
func prepareFork(t *testing.T, s stage) {
	OK(t, createUsual(t, s.person(), s.file("a")).SetSharePassword(password))
	other := s.person().Open(t, Copy(t, s.file("a"), s.fork()))
	OK(t, other.RemoveSharePassword())
	OK(t, other.SetSecret("key", secret.Hide("sk-two")))
	for i, path := range []string{s.file("a"), s.fork()} {
		SQL(t, path, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40)
			INSERT INTO adf_loop (role, content_json, created_at) SELECT 'user', json_array(hex(randomblob(200))), 2 * i + ? FROM n`, i)
	}
}

func mergeFork(s stage) error {
	before := Must(os.Stat(s.fork()))
	_, err := copies.Merge(s.person().Me(), s.file("a"), s.fork(), copies.Options{})
	if !Must(os.Stat(s.fork())).ModTime().Equal(before.ModTime()) {
		return errors.New("the other copy was written")
	}
	return err
}
