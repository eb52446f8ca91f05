//go:build !unix

package released

import (
	"os/exec"
	"testing"
)

func detach(*exec.Cmd) {}

func checkInterrupt(t *testing.T, _, _ shell) { t.Skip("needs a pseudo-terminal") }
