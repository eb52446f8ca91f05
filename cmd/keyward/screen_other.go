//go:build !linux

package main

import "os"

// dropTypedAhead has nothing to do where no agent gets the real screen.
func dropTypedAhead(*os.File) {}
