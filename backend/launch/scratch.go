package launch

import "keyward/backend/internal/durable"

// Scratch makes a private folder for files that a program is given. What a kill leaves of it goes when the next is made.
func Scratch() (folder string, remove func(), _ error) { return durable.Scratch() }

// ScratchInMemory is a Scratch that is on no disk, where the system has such a place.
func ScratchInMemory() (folder string, remove func(), _ error) { return durable.ScratchInMemory() }
