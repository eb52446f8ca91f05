// Package e2e tests Keyward as a person meets it: in the real WebKit window,
// with a real gnome-keyring. Run it with `make e2e`.
//
// Each test's Desktop has its own display, session bus, keyring and home
// folder, so nothing touches the desktop of whoever runs the tests.
package e2e
