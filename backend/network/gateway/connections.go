package gateway

import (
	"context"
	"maps"
	"sync"

	"keyward/backend/fleet"
)

// connections are the requests that stay open, and must not outlive the key that let them in.
// They share one watch on the keys' file, which runs only while there are any.
type connections struct {
	keys *Keys

	mu           sync.Mutex
	open         map[*context.CancelFunc]*key
	stopWatching context.CancelFunc
}

// admit gives a context that ends when the key goes. Call leave when the connection ends.
func (c *connections) admit(parent context.Context, used *key) (ctx context.Context, leave func()) {
	ctx, cancel := context.WithCancel(parent)
	c.mu.Lock()
	if len(c.open) == 0 {
		var watching context.Context
		watching, c.stopWatching = context.WithCancel(context.WithoutCancel(parent))
		c.open = map[*context.CancelFunc]*key{}
		source := c.keys.agent.Source
		go fleet.Of(source.Profile).WatchFiles(watching, []string{source.Path}, c.check)
	}
	c.open[&cancel] = used
	c.mu.Unlock()
	c.check() // the key may have gone, and the watch have looked, since it was matched
	return ctx, func() {
		cancel()
		c.mu.Lock()
		defer c.mu.Unlock()
		if delete(c.open, &cancel); len(c.open) == 0 {
			c.stopWatching()
		}
	}
}

func (c *connections) check() {
	c.mu.Lock()
	open := maps.Clone(c.open) // before the keys are read, so that none is judged by keys older than its own
	c.mu.Unlock()
	keys, _ := c.keys.read()
	for cancel, used := range open {
		if match(keys, used.value.Reveal()) == nil {
			(*cancel)()
		}
	}
}
