package workspace

import (
	"io/fs"
	"syscall"
)

// changeTime, unlike the time of modification, cannot be set by a program.
func changeTime(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctimespec.Nano() }
