//go:build !linux

package durable

import (
	"errors"
	"io"
)

func createUnnamed(string, io.Reader) error { return errors.ErrUnsupported }
