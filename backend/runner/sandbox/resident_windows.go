package sandbox

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func residentBytes() int64 {
	// PROCESS_MEMORY_COUNTERS
	var counters struct {
		size, pageFaults           uint32
		peakWorkingSet, workingSet uintptr
		_                          [6]uintptr
	}
	getInfo := windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")
	_, _, _ = getInfo.Call(uintptr(windows.CurrentProcess()), uintptr(unsafe.Pointer(&counters)), unsafe.Sizeof(counters))
	return int64(counters.workingSet)
}
