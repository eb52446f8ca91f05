// Package e2e tests Keyward as a person meets it: in the real WebKit window,
// with a real gnome-keyring. Run it with `make e2e`.
//
// Each test's Desktop has its own display, session bus, keyring and home
// folder, so nothing touches the desktop of whoever runs the tests.
//
// With E2E_THEME=light or dark, every screen is saved in e2e/screenshots;
// E2E_SIZE=small takes them at 900x600, and E2E_AXE=1 checks each with axe.
// E2E_JITTER=1 makes the page's calls to Go start and end out of order.
package e2e
