package confine

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"keyward/backend/fault"
)

// Limits bound all of a sandbox's processes together. A zero stands for the default.
type Limits struct {
	// Memory is in bytes, and includes temporary files.
	Memory int64
	// Processes counts threads too.
	Processes int
	Time      time.Duration
	// Output is in bytes, of both streams.
	Output int64
}

// Limit names one of the Limits.
type Limit string

// The limits.
const (
	Memory    Limit = "memory"
	Processes Limit = "processes"
	Time      Limit = "time"
	Output    Limit = "output"
)

// OrDefaults fills in the limits that are not set.
func (l Limits) OrDefaults() Limits {
	return Limits{cmp.Or(l.Memory, 4<<30), cmp.Or(l.Processes, 2048), cmp.Or(l.Time, 12*time.Hour), cmp.Or(l.Output, 1<<30)}
}

// exceeded is the cause of a sandbox's end, until Wait words it.
type exceeded Limit

func (e exceeded) Error() string { return string(e) }

func (l Limits) explain(limit Limit) error {
	amount := map[Limit]string{
		Memory:    Size(l.Memory) + " of memory",
		Processes: fmt.Sprintf("%d processes and threads", l.Processes),
		Time:      Span(l.Time) + " of time",
		Output:    Size(l.Output) + " of output",
	}[limit]
	return fault.New(fault.Refused, "the program was ended at the sandbox's limit of %s", amount)
}

// Size words a number of bytes in the units that it was probably given in.
func Size(bytes int64) string {
	if bytes%1000 == 0 {
		return humanize.Bytes(uint64(bytes))
	}
	return humanize.IBytes(uint64(bytes))
}

// Span words a time as it is typed: 12h, and not 12h0m0s.
func Span(duration time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(duration.String())
}

// usage is what a sandbox takes at one moment.
type usage struct {
	memory int64
	tasks  int
}

func (l Limits) check(used usage) error {
	switch {
	case used.tasks > l.Processes:
		return exceeded(Processes)
	case used.memory > l.Memory:
		return exceeded(Memory)
	}
	return nil
}

// meter passes output on until an allowance, which several may share, is spent.
type meter struct {
	to   io.Writer
	left *atomic.Int64
	stop func(error)
}

func (m meter) Write(data []byte) (int, error) {
	over := -m.left.Add(-int64(len(data)))
	if over <= 0 {
		return m.to.Write(data)
	}
	m.stop(exceeded(Output))
	_, err := m.to.Write(data[:max(0, int64(len(data))-over)])
	return len(data), err
}
