package launch

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"
)

// killStrays also ends the descendants that have left a leader's group. It knows them by their session, their parent, or a
// variable that they inherited. Each is stopped when it is found, so that none starts another meanwhile.
func killStrays(leader int, marker string) {
	found := map[int]bool{}
	for more := true; more; {
		more = false
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil && !found[pid] && descends(pid, leader, found, marker) {
				found[pid], more = true, true
				_ = syscall.Kill(pid, syscall.SIGSTOP)
			}
		}
	}
	for pid := range found {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

func descends(pid, leader int, found map[int]bool, marker string) bool {
	var state string
	var parent, group, session int
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // one that has ended is no concern
	if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent, &group, &session); err != nil {
		return false
	}
	if session == leader || found[parent] {
		return true
	}
	variables, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return bytes.Contains(variables, []byte(marker))
}
