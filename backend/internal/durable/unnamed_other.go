//go:build !linux

package durable

import "os"

func createUnnamed(func() string, func(*os.File) error) (supported bool, _ error) { return false, nil }
