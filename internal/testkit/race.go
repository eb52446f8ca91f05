//go:build race

package testkit

// RaceFactor is how many times more memory a process may take because the race detector watches it.
const RaceFactor = 3
