//go:build !linux

package cryfs

import "os"

// IsMounted is false, since nothing is ever mounted here.
func IsMounted(string) bool { return false }

func tryLock(*os.File) bool { return true }

func syncDisk(string) error { return Check() }
