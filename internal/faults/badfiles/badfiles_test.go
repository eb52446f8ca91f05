//go:build linux

// Package badfiles gives Keyward files that are broken or built to hurt it.
package badfiles

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

var password = secret.Hide("correct horse battery")

func TestMain(m *testing.M) {
	Jobs{"claim": func(args ...string) (string, error) {
		start := time.Now()
		failure := &fault.Error{}
		if err := reviewAndClaim(Person{Profile: ProfileAt(args[0])}, args[1]); err != nil {
			failure = fault.From(err)
		}
		status, err := os.ReadFile("/proc/self/status")
		if err != nil {
			return "", err
		}
		peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]
		return fmt.Sprintf("%s\t%s\t%s\t%s", peak, time.Since(start).Round(time.Millisecond), failure.Kind, failure.Message), nil
	}}.Main(m)
}

func reviewAndClaim(person Person, path string) error {
	inspection, err := claim.Inspect(person.Me(), path, NoPassword)
	if err != nil {
		return err
	}
	_, err = claim.Claim(person.Me(), path, claim.Options{Token: inspection.Token, SharePassword: password, LockPassword: password})
	return err
}

// sharedAgent is a good file from a stranger, and a way to get copies of it.
func sharedAgent(t *testing.T, sender Person) (fresh func(t *testing.T) string) {
	good := filepath.Join(t.TempDir(), "good.adf")
	OK(t, sender.Create(t, good, "key", "sk-one").SetSharePassword(password))
	return func(t *testing.T) string { return Copy(t, good, filepath.Join(t.TempDir(), "bad.adf")) }
}

// answer runs in a process of its own, which shows the memory that one file costs. The time is only reported.
func answer(t *testing.T, person Person, path string) (kind fault.Kind, message string) {
	child := NewChild("claim", person.Home, path)
	// A collector that runs beside the program falls behind on a busy machine, and the peak would then measure the load.
	child.Env = append(child.Env, "GODEBUG=gcstoptheworld=2")
	fields := append(strings.SplitN(child.Run(t), "\t", 4), "", "")
	peak := Must(strconv.Atoi(fields[0])) * 1024 / 1e6
	if t.Logf("%s, %d MB: %s", fields[1], peak, fields[3]); peak > 100*RaceFactor {
		t.Errorf("it took %d MB", peak)
	}
	return fault.Kind(fields[2]), fields[3]
}

func TestBadFilesAreRefusedByNameAndLeftAlone(t *testing.T) {
	fresh, person := sharedAgent(t, NewPerson(t)), NewPerson(t)
	if kind, message := answer(t, person, fresh(t)); kind != "" {
		t.Fatalf("the good file is refused: %s", message)
	}
	for _, bad := range badFiles() {
		t.Run(bad.name, func(t *testing.T) {
			path := fresh(t)
			bad.spoil(t, path)
			defer Unchanged(t, filepath.Dir(path))()
			if kind, message := answer(t, person, path); kind != fault.Refused || !strings.Contains(message, bad.cause) {
				t.Errorf("got %s: %q, want a refusal with %q", kind, message, bad.cause)
			}
		})
	}
}

func TestFilesJustInsideTheLimitsAreAffordable(t *testing.T) {
	fresh, person := sharedAgent(t, NewPerson(t)), NewPerson(t)
	for name, spoil := range map[string]spoiler{
		"a config of 7 MiB": config(`"padding":"` + strings.Repeat("x", 7<<20) + `"`),
		"240,000 values":    config(`"many":[` + strings.Repeat("0,", 240_000) + `0]`),
		"9,999 secrets":     repeated(9_998, `INSERT INTO adf_identity (purpose, value) SELECT 's' || i, 'x'`),
		"9,992 certificates": repeated(9_990, `INSERT INTO adf_attestations (issuer, subject, role, issued_at, signature, raw_json)
			SELECT '', '', '', '', '', (SELECT json_set(raw_json, '$.scope', i) FROM adf_attestations)`),
		"a 200 MiB workspace": repeated(100, `INSERT INTO adf_files SELECT i, zeroblob(2 << 20), NULL, 0, 'none', 0, '', ''`),
	} {
		t.Run(name, func(t *testing.T) {
			path := fresh(t)
			spoil(t, path)
			if kind, message := answer(t, person, path); kind != "" {
				t.Error(message)
			}
		})
	}
}

// Each column in turn gets each wrong type. The file is then refused untouched, or claimed into one that works.
func TestEveryColumnTakesEveryType(t *testing.T) {
	fresh, person := sharedAgent(t, NewPerson(t)), NewPerson(t)
	loose := fresh(t)
	SQL(t, loose, `INSERT INTO adf_timers (schedule_json, next_wake_at, created_at, lambda) VALUES ('{}', 0, 0, 'mind.md:run');
		UPDATE adf_files SET authorized = 1`)
	columns := map[string][]string{}
	for _, table := range []string{
		"adf_meta", "adf_config", "adf_identity", "adf_attestations", "adf_files", "adf_timers", "adf_logs", "keyward_receipt",
	} {
		listed := Query(t, loose, `SELECT group_concat(name) FROM pragma_table_info(?)`, table)
		columns[table] = strings.Split(listed, ",")
		SQL(t, loose, fmt.Sprintf(`CREATE TABLE untyped (%s); INSERT INTO untyped SELECT * FROM %s; DROP TABLE %[2]s; `+
			`ALTER TABLE untyped RENAME TO %[2]s`, listed, table))
	}
	OK(t, reviewAndClaim(person, Copy(t, loose, filepath.Join(t.TempDir(), "a.adf"))))
	refused := 0
	for table, names := range columns {
		for _, column := range names {
			for _, value := range []string{"NULL", "-7", "1e300", "x'ff00'", "''", "CAST(x'ff' AS TEXT)"}[:Stressed(4, 6)] {
				path := Copy(t, loose, filepath.Join(t.TempDir(), "a.adf"))
				SQL(t, path, fmt.Sprintf(`UPDATE %s SET %s = %s`, table, column, value))
				before := Must(os.ReadFile(path))
				if err := reviewAndClaim(person, path); err != nil {
					refused++
					kind := fault.From(err).Kind
					if (kind != fault.Refused && kind != fault.Locked) || !bytes.Equal(before, Must(os.ReadFile(path))) {
						t.Errorf("%s.%s = %s: %s: %v", table, column, value, fault.From(err).Kind, err)
					}
					continue
				}
				claimed := person.Open(t, path)
				OK(t, claimed.SetSecret("new", secret.Hide("value")))
				Must(claimed.Activity(10))
				Must(claimed.Files())
				Must(agent.AttestationsOf(person.Me(), path))
			}
		}
	}
	if refused == 0 {
		t.Error("nothing was refused")
	}
}

func TestACertificateFromAnotherAgentProvesNothing(t *testing.T) {
	owner, path := NewPerson(t), sharedAgent(t, NewPerson(t))(t)
	own := owner.Create(t, filepath.Join(t.TempDir(), "own.adf"))
	SQL(t, path, `ATTACH ?1 AS own; DELETE FROM adf_attestations; INSERT INTO adf_attestations SELECT * FROM own.adf_attestations;
		UPDATE adf_attestations SET subject = (SELECT value FROM adf_meta WHERE key = 'adf_did');
		DELETE FROM keyward_receipt; INSERT INTO keyward_receipt SELECT * FROM own.keyward_receipt;
		UPDATE adf_meta SET value = ?2 WHERE key = 'adf_owner_did'`, own.Path(), string(owner.Me().OwnerDID))
	if seen := owner.Inspect(t, path); seen.Scenario != "foreign" || seen.OwnerVerified || !seen.NeedsReview {
		t.Errorf("got %s, verified: %v", seen.Scenario, seen.OwnerVerified)
	}
}

func TestASmallOrderSlotOpensNothingAndHindersNothing(t *testing.T) {
	owner := NewPerson(t)
	path := sharedAgent(t, owner)(t)
	SQL(t, path, `UPDATE adf_identity SET value = json_set(CAST(value AS TEXT), '$.slots[1].ephemeral_pub', ?)
		WHERE purpose GLOB 'crypto:envelope:*'`,
		strings.Repeat("A", 43)+"=")
	if got := Readable(owner.Open(t, path)); !maps.Equal(got, map[string]string{"key": "sk-one"}) {
		t.Errorf("the owner's slot gives %q", got)
	}
	slots := Query(t, path, `SELECT value FROM adf_identity WHERE purpose = 'crypto:envelope:identity'`)
	if strings.Contains(slots, "AAAAAAAA") {
		t.Error("the slot was not made again")
	}
}
