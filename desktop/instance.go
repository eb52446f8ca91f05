package desktop

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"

	"github.com/wailsapp/wails/v2/pkg/options"

	"keyward/backend/profile"
)

// instanceLock keeps one window per profile. It is a convenience, not a guard:
// where it cannot be had, a second window opens and the file locks still hold.
func instanceLock(onSecondLaunch func(options.SecondInstanceData)) *options.SingleInstanceLock {
	home, err := profile.Open()
	if err != nil || !canLockInstance() {
		return nil
	}
	return &options.SingleInstanceLock{UniqueId: instanceID(home.Home), OnSecondInstanceLaunch: onSecondLaunch}
}

func instanceID(home string) string {
	sum := sha256.Sum256([]byte(resolveLinks(filepath.Clean(home))))
	return "keyward-" + hex.EncodeToString(sum[:12])
}

// resolveLinks gives the same answer before and after the folder is created.
func resolveLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(resolveLinks(parent), filepath.Base(path))
}
