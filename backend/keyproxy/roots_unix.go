//go:build unix

package keyproxy

import "os"

// systemRoots are PEM, from where Debian, Fedora, openSUSE, or Alpine and macOS keep them.
func systemRoots() (roots []byte, path string) {
	for _, path := range []string{
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
	} {
		if roots, err := os.ReadFile(path); err == nil {
			return roots, path
		}
	}
	return nil, ""
}
