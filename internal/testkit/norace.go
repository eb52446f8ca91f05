//go:build !race

package testkit

// RaceFactor is 1 without the race detector.
const RaceFactor = 1
