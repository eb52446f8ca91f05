// Package bus runs a real GNOME Keyring on a bus that belongs to one test.
package bus
