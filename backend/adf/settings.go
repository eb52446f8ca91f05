package adf

import (
	"sync"

	"keyward/backend/config"
	"keyward/backend/jsonv"
)

// readOnce holds the types of a config that nothing edits.
type readOnce struct {
	tree     *jsonv.Value
	once     sync.Once
	settings *config.Settings
}

// Settings are the config as types. They are read when first wanted, and once; but afresh each time inside a change,
// which may edit the tree.
func (s *Snapshot) Settings() *config.Settings {
	if s.read == nil || s.read.tree != s.Config {
		return config.Read(s.Config)
	}
	s.read.once.Do(func() { s.read.settings = config.Read(s.Config) })
	return s.read.settings
}
