package durable

import (
	"os"
	"syscall"
	"testing"
	"time"
)

func TestARenameIsRetriedOnlyWhileWindowsHoldsTheFile(t *testing.T) {
	for _, test := range []struct {
		system          string
		errno           syscall.Errno
		failures, tries int
	}{
		{"windows", 32, 3, 4}, {"windows", 5, 1, 2}, {"windows", 32, 1000, 12}, {"windows", 2, 1000, 1}, {"linux", 5, 1000, 1},
	} {
		tries := 0
		err := retryWhileHeld(test.system, func(time.Duration) {}, func() error {
			if tries++; tries > test.failures {
				return nil
			}
			return &os.LinkError{Op: "rename", Err: test.errno}
		})
		if tries != test.tries || (err == nil) != (tries > test.failures) {
			t.Errorf("%+v: %d tries, and %v", test, tries, err)
		}
	}
}
