//go:build unix

package launch

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"keyward/backend/fault"
)

// relay carries a child's output through a filter.
type relay struct {
	filter  func(io.Writer) io.WriteCloser
	streams []stream
	copying errgroup.Group
	// ended becomes readable when running is closed.
	ended, running *os.File
}

type stream struct{ from, childEnd, to *os.File }

// connect puts a pipe in place of each output that is still this process's own. Two that go to one place share it, and so keep their order.
func (r *relay) connect(cmd *exec.Cmd) (err error) {
	if r.filter == nil {
		return nil
	}
	if cmd.Stdout == os.Stdout {
		if cmd.Stdout, err = r.pipeTo(os.Stdout); err == nil && sameFile(os.Stdout, os.Stderr) {
			cmd.Stderr = cmd.Stdout
		}
	}
	if err == nil && cmd.Stderr == os.Stderr {
		cmd.Stderr, err = r.pipeTo(os.Stderr)
	}
	if err == nil {
		r.ended, r.running, err = os.Pipe()
	}
	if err != nil {
		return err
	}
	ended := int(r.ended.Fd())
	for _, one := range r.streams {
		r.copying.Go(func() error { return one.copy(r.filter(one.to), ended) })
	}
	return nil
}

func (r *relay) pipeTo(to *os.File) (*os.File, error) {
	from, childEnd, err := os.Pipe()
	r.streams = append(r.streams, stream{from, childEnd, to})
	return childEnd, err
}

func sameFile(a, b *os.File) bool {
	first, errFirst := a.Stat()
	second, errSecond := b.Stat()
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func (r *relay) closeChildEnds() {
	for _, one := range r.streams {
		_ = one.childEnd.Close()
	}
}

// finish passes on what the child wrote, and does not wait for a process that it left behind.
func (r *relay) finish() error {
	if r.filter == nil {
		return nil
	}
	_ = r.running.Close()
	defer closeAll([]*os.File{r.ended})
	if err := r.copying.Wait(); err != nil && !errors.Is(err, syscall.EPIPE) && !errors.Is(err, syscall.EIO) {
		return fault.New(fault.Failed, "cannot write the output: %w", err)
	}
	return nil
}

// copy closes its source when nobody reads any more, so that the child finds that out as it would have.
func (s stream) copy(to io.WriteCloser, ended int) (err error) {
	const largestPipe = 1 << 20
	from, buffer := int(s.from.Fd()), make([]byte, 64<<10)
	for left := largestPipe; left > 0 && err == nil; {
		ready := readable(nil, from, ended)
		if !ready.IsSet(from) {
			break
		}
		n, _ := s.from.Read(buffer) // a terminal gives an error at its end
		if n == 0 {
			break
		}
		if _, err = to.Write(buffer[:n]); ready.IsSet(ended) {
			left -= n
		}
	}
	if err != nil {
		_ = s.from.Close()
	}
	return cmp.Or(err, to.Close())
}

// readable uses select, since macOS cannot poll a terminal.
func readable(timeout *unix.Timeval, descriptors ...int) *unix.FdSet {
	for {
		ready, highest := &unix.FdSet{}, 0
		for _, descriptor := range descriptors {
			ready.Set(descriptor)
			highest = max(highest, descriptor)
		}
		if _, err := unix.Select(highest+1, ready, nil, nil, timeout); !errors.Is(err, syscall.EINTR) {
			return ready
		}
	}
}

// awaitRead gives the relay a moment to pass on what waits in a terminal.
func awaitRead(master *os.File) {
	descriptor := int(master.Fd())
	for range 50 {
		waiting := descriptor >= 0 && readable(&unix.Timeval{}, descriptor).IsSet(descriptor)
		if time.Sleep(10 * time.Millisecond); !waiting {
			return
		}
	}
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
