package adf

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"keyward/backend/attest"
	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/durable"
	"keyward/backend/jsonv"
)

var (
	//go:embed schema.sql
	schema string
	//go:embed config.json
	blankConfig string
)

// RandomID is n characters of A-Z, a-z, 0-9, _ and -, as ADF's ids are.
func RandomID(n int) string {
	random := make([]byte, n)
	rand.Read(random)
	return base64.RawURLEncoding.EncodeToString(random)[:n]
}

// Create builds a blank agent in memory, lets change finish it, and writes it
// to a path where there is nothing yet.
func Create(path, name string, change func(*Tx) error) error {
	if err := CheckFree(path); err != nil {
		return err
	}
	c, err := connect("file::memory:?_pragma=secure_delete(1)")
	if err != nil {
		return err
	}
	defer func() { _ = c.close() }()
	if err := fillBlank(c, name); err != nil {
		return err
	}
	if _, err := transact(c, true, change); err != nil {
		return err
	}
	var image []byte
	err = c.sql.Raw(func(driver any) (err error) {
		image, err = driver.(interface{ Serialize() ([]byte, error) }).Serialize()
		return err
	})
	if err != nil {
		return err
	}
	image[18], image[19] = 2, 2 // the header's mark of WAL mode, which a database in memory cannot enter
	return publish(path, bytes.NewReader(image))
}

func fillBlank(c *conn, name string) error {
	now := attest.Timestamp(time.Now())
	blank := &Snapshot{Config: newConfig(name, now)}
	err := errors.Join(
		c.exec("BEGIN;"+schema),
		c.exec(`INSERT INTO adf_config VALUES (1, ?, ?)`, blank.Config.JSON(), now),
		c.exec(`INSERT INTO adf_meta VALUES ('adf_version', '0.2', 'readonly'), ('adf_schema_version', ?1, 'readonly'),
			('adf_name', ?2, 'none'), ('adf_handle', ?3, 'readonly'), ('adf_created_at', ?4, 'readonly'),
			('adf_updated_at', ?4, 'none'), ('adf_parent_did', '', 'readonly'), ('status', '', 'none')`,
			strconv.Itoa(CreatedSchema), name, blank.Handle(), now),
		c.exec(`INSERT INTO adf_files SELECT column1, CAST(column2 AS BLOB), 'text/markdown', octet_length(column2), 'no_delete', 0, ?1, ?1
			FROM (VALUES ('README.md', ?2), ('mind.md', ?3), ('mind/log.md', ?4), ('soul.md', ?5))`, now,
			"# "+name+"\n\nSay here what this agent is for.\n", "# Memory\n\nWhat is worth keeping between conversations.\n",
			"# Memory log\n", "# Character\n\nBe accurate and brief, and say when you are unsure.\n"),
	)
	if err != nil {
		return err
	}
	return c.exec("COMMIT")
}

// StarterInstructions are a new agent's, until its owner writes some.
func StarterInstructions() string { return config.Read(newConfig("", "")).Instructions }

func newConfig(name, now string) *jsonv.Value {
	blank, _ := jsonv.Parse(blankConfig) // part of the program
	return config.Begin(blank, RandomID(12), name, now)
}

// CheckFree says why no new agent file can be written at a path. A log left
// there by another database counts, as SQLite would replay it into the new file.
func CheckFree(path string) error {
	for _, suffix := range []string{"", "-wal", "-journal"} {
		if _, err := os.Lstat(path + suffix); err == nil {
			return exists(path + suffix)
		}
	}
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return fault.New(fault.Failed, "there is no folder at %s", filepath.Dir(path)).WithCode(fault.NotFound).
			WithHint("Make the folder first, or choose another.")
	}
	return nil
}

func exists(path string) error {
	return fault.New(fault.Failed, "%s already exists", path).WithCode(fault.Exists).
		WithHint("Keyward never writes over a file. Choose another name.")
}

func publish(path string, content io.Reader) error {
	return whyNotPublished(path, durable.Create(path, content))
}

func whyNotPublished(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrExist):
		return exists(path)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return readOnly(path)
	default:
		return explain(path, err)
	}
}

// Export writes one self-contained, changed copy of a file to a path where
// there is nothing yet. The source is only read.
func Export(source, target string, change func(*Tx) error) error {
	return ExportContext(context.Background(), source, target, change)
}

// ExportContext is an Export that can be stopped until the copy is whole, and then leaves nothing.
func ExportContext(ctx context.Context, source, target string, change func(*Tx) error) error {
	if err := CheckFree(target); err != nil {
		return err
	}
	folder, remove, err := durable.Scratch()
	if err != nil {
		return err
	}
	defer remove()
	private := filepath.Join(folder, filepath.Base(target))
	err = View(source, func(r *Reader) error {
		_ = os.Remove(private) // from an attempt that the source changed under
		return r.vacuumInto(ctx, private)
	})
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	err = finishCopy(ctx, private, change)
	if err := cmp.Or(ctx.Err(), explain(target, err)); err != nil {
		return err
	}
	finished, err := os.Open(private)
	if err != nil {
		return err
	}
	defer func() { _ = finished.Close() }()
	return publish(target, finished)
}

func finishCopy(ctx context.Context, path string, change func(*Tx) error) error {
	c, err := connect(fileURI(path, "mode=rw&_pragma=secure_delete(1)"))
	if err != nil {
		return err
	}
	c.interruptBy(ctx)
	if err = c.exec("PRAGMA synchronous = OFF"); err == nil {
		_, err = transact(c, true, func(tx *Tx) error {
			tx.Scrub()
			return change(tx)
		})
	}
	if err == nil {
		err = tidy(c, true)
	}
	if err == nil {
		err = c.exec("PRAGMA journal_mode = WAL")
	}
	return errors.Join(err, c.close())
}
