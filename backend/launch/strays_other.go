//go:build !linux

package launch

// killStrays has nothing to go by. On Windows no process can leave its group; on macOS one that does outlives the command.
func killStrays(int, string) {}
