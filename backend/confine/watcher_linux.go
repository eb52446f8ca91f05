package confine

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"keyward/backend/confine/internal/first"
)

// watcher measures a sandbox from outside, through the sandbox's own /proc. Unlike a cgroup, that needs no privilege.
type watcher struct {
	proc       *os.File
	scratch    []*os.File
	buffer     bytes.Buffer
	closedPort bool
}

func (w *watcher) open(ask asker, scratch []string) error {
	for _, path := range append([]string{"/proc"}, scratch...) {
		descriptor, err := ask(first.Message{Kind: first.Open, Texts: []string{path}})
		if err != nil {
			return unavailable("cannot watch %s: %w", path, err)
		}
		if folder := os.NewFile(uintptr(descriptor), path); w.proc == nil {
			w.proc = folder
		} else {
			w.scratch = append(w.scratch, folder)
		}
	}
	return nil
}

func (w *watcher) close() { closeAll(append(w.scratch, w.proc)) }

// measure is exact about memory only where it matters: above the limit.
func (w *watcher) measure(limit int64) (used usage) {
	var files int64
	for _, folder := range w.scratch {
		var disk unix.Statfs_t
		if unix.Fstatfs(int(folder.Fd()), &disk) == nil {
			// The kernel takes about a kilobyte for even an empty file.
			files += int64(disk.Blocks-disk.Bfree)*disk.Bsize + int64(disk.Files-disk.Ffree)<<10
		}
	}
	resident := map[string]int64{}
	for _, process := range w.list(".") {
		if process == "1" || process[0] > '9' {
			continue
		}
		status := w.read(process + "/status")
		threads := sum(status, "Threads")
		used.tasks += int(threads)
		if threads > 1 && !bytes.Contains(status, []byte("\nRssAnon:")) {
			// The first thread has ended, and only the others tell the memory.
			if others := w.list(process + "/task"); len(others) > 0 {
				process += "/task/" + others[len(others)-1]
				status = w.read(process + "/status")
			}
		}
		resident[process] = sum(status, "RssAnon", "RssShmem", "VmSwap") << 10
		used.memory += resident[process]
	}
	if used.memory += files; used.memory <= limit {
		return used
	}
	// Forked processes share their pages. Counting each once is slow.
	used.memory = files
	for process, rough := range resident {
		if shares := w.read(process + "/smaps_rollup"); bytes.Contains(shares, []byte("\nPss_Anon:")) {
			used.memory += sum(shares, "Pss_Anon", "Pss_Shmem", "SwapPss") << 10
		} else if bytes.Contains(w.read(process+"/status"), []byte("\nRssAnon:")) {
			used.memory += rough
		}
	}
	return used
}

func (w *watcher) noteClosedPorts() {
	var table [][]string
	for line := range strings.Lines(string(w.read("1/net/snmp"))) {
		if strings.HasPrefix(line, "Tcp:") {
			table = append(table, strings.Fields(line))
		}
	}
	if len(table) == 2 && len(table[0]) == len(table[1]) {
		column := slices.Index(table[0], "AttemptFails")
		w.closedPort = column >= 0 && table[1][column] != "0"
	}
}

// at is nil if the process has ended. The methods of a nil file only fail.
func (w *watcher) at(path string) *os.File {
	descriptor, err := unix.Openat(int(w.proc.Fd()), path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(descriptor), path)
}

func (w *watcher) list(path string) []string {
	folder := w.at(path)
	defer folder.Close()
	names, _ := folder.Readdirnames(-1)
	return names
}

// read is good until the next read.
func (w *watcher) read(path string) []byte {
	file := w.at(path)
	defer file.Close()
	w.buffer.Reset()
	_, _ = w.buffer.ReadFrom(file)
	return w.buffer.Bytes()
}

// sum adds the numbers on lines such as "RssAnon:  120 kB". A process's name has its line breaks escaped, so it cannot forge one.
func sum(lines []byte, names ...string) (total int64) {
	for _, name := range names {
		_, rest, _ := bytes.Cut(lines, []byte("\n"+name+":"))
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		number, _ := strconv.ParseInt(strings.Trim(string(line), " \tkB"), 10, 64)
		total += number
	}
	return total
}
