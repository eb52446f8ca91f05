package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"keyward/backend/internal/durable"
)

const (
	// journalLimit is the size at which a journal is tidied, and journalKept what a bounded one keeps then.
	journalLimit = 1 << 20
	journalKept  = journalLimit * 3 / 4
)

// journal is a file of JSON values, one a line and oldest first, that any number of processes add to.
type journal[T any] struct {
	profile *Profile
	path    string
	// kind tells values apart. The newest of each kind outlasts all others, so that a flood of one cannot push out the rest.
	kind func(T) string
	// unbounded keeps exactly one of each kind, however many kinds there are.
	unbounded bool
}

func (j journal[T]) lock(rewriting bool) (unlock func(), err error) {
	return j.profile.lock("opened", rewriting) // the name that every version locks the list of agents by
}

func (j journal[T]) add(values ...T) error {
	lines, err := encodeLines(values)
	if err != nil {
		return err
	}
	lines = append([]byte("\n"), lines...) // or a line that was cut short would spoil the next
	size, err := j.append(lines)
	if before := size - int64(len(lines)); err == nil && size > journalLimit && (!j.unbounded || before/journalLimit < size/journalLimit) {
		_ = j.rewrite(j.tidied) // the values are stored, and a later one tries again
	}
	return err
}

// append is a single write, so that processes do not interleave.
func (j journal[T]) append(lines []byte) (size int64, _ error) {
	unlock, err := j.lock(false)
	if err != nil {
		return 0, err
	}
	defer unlock()
	err = inFolder(j.path, func() error {
		file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		if _, err = file.Write(lines); err == nil {
			size, err = file.Seek(0, io.SeekCurrent)
		}
		return errors.Join(err, file.Close())
	})
	if err != nil {
		return 0, cannotWrite(j.profile.Home, err)
	}
	return size, nil
}

func (j journal[T]) read() ([]T, error) { return readLines[T](j.path) }

func (j journal[T]) rewrite(change func([]T) []T) error {
	unlock, err := j.lock(true)
	if err != nil {
		return err
	}
	defer unlock()
	values, err := j.read()
	if err != nil {
		return err
	}
	lines, err := encodeLines(change(values))
	if err != nil {
		return err
	}
	return inFolder(j.path, func() error { return durable.Replace(j.path, lines) })
}

func (j journal[T]) tidied(values []T) (kept []T) {
	keep, kinds, room := make([]bool, len(values)), map[string]bool{}, journalKept
	fit := func(at int) {
		line, _ := json.Marshal(values[at]) // it was read from JSON
		room -= len(line) + 1
		keep[at] = room >= 0 || j.unbounded
	}
	for at, value := range slices.Backward(values) {
		if kind := j.kind(value); !kinds[kind] {
			kinds[kind] = true
			fit(at)
		}
	}
	for at := range slices.Backward(values) {
		if !keep[at] && room > 0 && !j.unbounded {
			fit(at)
		}
	}
	for at, value := range values {
		if keep[at] {
			kept = append(kept, value)
		}
	}
	return kept
}

func encodeLines[T any](values []T) ([]byte, error) {
	var lines bytes.Buffer
	for _, value := range values {
		if err := json.NewEncoder(&lines).Encode(value); err != nil {
			return nil, err
		}
	}
	return lines.Bytes(), nil
}

// readLines skips a line that a power failure cut short.
func readLines[T any](path string) ([]T, error) {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var values []T
	for line := range bytes.Lines(content) {
		var value T
		if json.Unmarshal(line, &value) == nil {
			values = append(values, value)
		}
	}
	return values, nil
}
