package confine

import (
	"io/fs"
	"syscall"
)

// Start refuses before it needs any of these.
const onlyFolder, asItIs, stopSignal, continueSignal = 0, 0, 0, 0

func identityOf(fs.FileInfo) identity { return 0 }

func hasOtherNames(fs.FileInfo) bool { return false }

func ownSession() *syscall.SysProcAttr { return nil }

func launch(*plan, *streams) (sandbox, error) { return nil, supported() }

func supported() error {
	return unavailable("Windows has none that Keyward can use").WithHint("Install WSL2, and use Keyward for Linux in it.")
}
