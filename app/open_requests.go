package app

import "sync"

// openFilesEvent carries nothing; the page answers it with TakeOpenRequests.
const openFilesEvent = "open-files"

// openRequests queues files, since they may arrive before the page has loaded or an identity has been set up.
type openRequests struct {
	window *Window
	mu     sync.Mutex
	paths  []string
}

func (r *openRequests) add(paths ...string) {
	if len(paths) == 0 {
		return
	}
	r.mu.Lock()
	r.paths = append(r.paths, paths...)
	r.mu.Unlock()
	r.window.Emit(openFilesEvent)
}

func (r *openRequests) take() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Never nil, which the page would receive as null.
	paths := append([]string{}, r.paths...)
	r.paths = nil
	return paths
}
