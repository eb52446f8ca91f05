package confine

import (
	"io"
	"os"
	"sync"

	"keyward/backend/fault"
)

// streams are a program's three descriptors. Through /proc it could open a file anew, and write what it was to read.
// So it gets pipes.
type streams struct {
	files [3]*os.File
	// terminal is the first of them that is one, or -1.
	terminal int
	// theirs are closed here once the program has them.
	theirs, ours []*os.File
	feed         func()
	copying      sync.WaitGroup
}

func connect(spec Spec, metered func(io.Writer) io.Writer) (*streams, error) {
	s := &streams{terminal: -1, feed: func() {}}
	for i, given := range []any{spec.Stdin, spec.Stdout, spec.Stderr} {
		if given == nil && spec.Terminal != nil {
			if s.files[i] = spec.Terminal; s.terminal < 0 {
				s.terminal = i
			}
			continue
		}
		if i == 2 && given != nil && sameWriter(spec.Stdout, spec.Stderr) {
			s.files[2] = s.files[1]
			continue
		}
		reader, writer, err := os.Pipe()
		if err != nil {
			s.started(false)
			return nil, fault.New(fault.Failed, "cannot make a pipe: %w", err)
		}
		if i == 0 {
			s.add(0, reader, writer)
			s.feed = func() { feed(writer, spec.Stdin) }
			continue
		}
		s.add(i, writer, reader)
		to, _ := given.(io.Writer)
		if to == nil {
			to = io.Discard
		}
		s.copying.Go(func() {
			_, _ = io.Copy(metered(to), reader)
			// If nobody reads on, the program learns it as it would without a sandbox.
			_ = reader.Close()
		})
	}
	return s, nil
}

func (s *streams) add(i int, theirs, ours *os.File) {
	s.files[i], s.theirs, s.ours = theirs, append(s.theirs, theirs), append(s.ours, ours)
}

func feed(pipe *os.File, from io.Reader) {
	if from != nil {
		// The wrapper keeps io.Copy from splicing, during which the pipe could not be closed.
		_, _ = io.Copy(struct{ io.Writer }{pipe}, from)
	}
	_ = pipe.Close()
}

// sameWriter is true if both streams go to one place, where they must keep their order.
func sameWriter(a, b io.Writer) (same bool) {
	defer func() { _ = recover() }() // not every writer can be compared
	return a == b
}

func (s *streams) started(running bool) {
	closeAll(s.theirs)
	if running {
		go s.feed()
	} else {
		s.drain()
	}
}

// drain does not wait for the input, whose reader may never return.
func (s *streams) drain() {
	s.copying.Wait()
	closeAll(s.ours)
}

func closeAll[C io.Closer](all []C) {
	for _, one := range all {
		_ = one.Close()
	}
}
