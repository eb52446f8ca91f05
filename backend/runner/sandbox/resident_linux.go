package sandbox

import (
	"fmt"
	"os"
)

// residentBytes avoids getrusage, whose peak Linux carries over from the parent.
func residentBytes() int64 {
	statm, _ := os.ReadFile("/proc/self/statm")
	var mappedPages, residentPages int64
	_, _ = fmt.Sscan(string(statm), &mappedPages, &residentPages)
	return residentPages * int64(os.Getpagesize())
}
