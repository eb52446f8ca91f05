package keyproxy

import (
	"encoding/pem"
	"unsafe"

	"golang.org/x/sys/windows"
)

// systemRoots are PEM. Windows keeps them in no file.
func systemRoots() (roots []byte, path string) {
	store, err := windows.CertOpenSystemStore(0, windows.StringToUTF16Ptr("ROOT"))
	if err != nil {
		return nil, ""
	}
	defer func() { _ = windows.CertCloseStore(store, 0) }()
	next := windows.CertEnumCertificatesInStore
	for root, err := next(store, nil); err == nil; root, err = next(store, root) {
		roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: unsafe.Slice(root.EncodedCert, root.Length)})...)
	}
	return roots, ""
}
