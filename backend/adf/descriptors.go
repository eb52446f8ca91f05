package adf

import (
	"io"
	"sync"
)

// Closing any descriptor of a file drops every POSIX lock that the process has on it, and another process could then write under
// SQLite's feet. So a descriptor that is not SQLite's stays open until the last that uses the file is done with it.
var openFiles struct {
	sync.Mutex
	byAddress map[string]*openFile
}

type openFile struct {
	users   int
	waiting []io.Closer
}

// useFile comes before any lock is taken, and takes a fileURI without a query. done closes the caller's own descriptors once that is safe.
func useFile(address string) (done func(own ...io.Closer)) {
	openFiles.Lock()
	defer openFiles.Unlock()
	if openFiles.byAddress == nil {
		openFiles.byAddress = map[string]*openFile{}
	}
	file := openFiles.byAddress[address]
	if file == nil {
		file = &openFile{}
		openFiles.byAddress[address] = file
	}
	file.users++
	return func(own ...io.Closer) {
		openFiles.Lock()
		defer openFiles.Unlock()
		if file.users, file.waiting = file.users-1, append(file.waiting, own...); file.users > 0 {
			return
		}
		for _, descriptor := range file.waiting {
			_ = descriptor.Close() // it was only read
		}
		delete(openFiles.byAddress, address)
	}
}
