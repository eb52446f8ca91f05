//go:build !linux

package cryfs

import "os"

// IsMounted is false, since nothing is ever mounted here.
func IsMounted(string) bool { return false }

func tryLock(*os.File) bool { return true }

// SyncDisk returns once all that was written to the path's file system is on the disk.
func SyncDisk(string) error { return Check() }
