package app

import (
	"sync"
	"sync/atomic"
)

// ahead is an answer that is being worked out before the page has asked for it. Only the first to ask gets it.
type ahead[T any] struct {
	answer atomic.Pointer[func() (T, error)]
}

func (a *ahead[T]) begin(work func() (T, error)) {
	answer := sync.OnceValues(work)
	a.answer.Store(&answer)
	go func() { _, _ = answer() }()
}

func (a *ahead[T]) takeOr(work func() (T, error)) (T, error) {
	if answer := a.answer.Swap(nil); answer != nil {
		return (*answer)()
	}
	return work()
}

// PrepareFirstScreen makes the page's first two calls while the page loads. Call it once, before the page can
// call anything, and never in a second instance: it may ask the keychain, and it sets the agents' timers going.
func (a *App) PrepareFirstScreen() {
	a.launch.first.begin(func() (Launch, error) {
		launch, err := a.launch.check()
		if err == nil && launch.Identity != nil && !launch.NeedsPassword {
			a.frame.first.begin(a.frame.list)
		}
		return launch, err
	})
}
