package app

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyWebAddressesReachTheBrowser(t *testing.T) {
	folder := t.TempDir()
	opened := filepath.Join(folder, "opened")
	if err := os.WriteFile(filepath.Join(folder, "xdg-open"), []byte("#!/bin/sh\necho \"$1\" >>"+opened+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder)
	links := &LinksService{}
	for _, address := range []string{"file:///etc/passwd", "javascript:alert(1)", "ssh://example.net", "--help", "https:///x", ""} {
		if links.OpenLink(address) == nil {
			t.Errorf("%q was opened", address)
		}
	}
	const page = "https://example.net/wiki/Key_(lock)?a=1&b=~2"
	if err := links.OpenLink(page); err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile(opened)
	for deadline := time.Now().Add(time.Minute); len(got) == 0 && time.Now().Before(deadline); got, _ = os.ReadFile(opened) {
		time.Sleep(10 * time.Millisecond) // a slow opener is not waited for
	}
	if string(got) != page+"\n" {
		t.Errorf("the browser got %q", got)
	}
	t.Setenv("PATH", "")
	if links.OpenLink(page) == nil {
		t.Error("no browser, and no error")
	}
}
