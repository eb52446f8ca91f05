package main

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/manual"
)

var mendManual = flag.Bool("mend-manual", false, "write what a page's commands print into it, where that differs")

func TestManual(t *testing.T) {
	t.Parallel()
	pages := Must(filepath.Glob(filepath.Join(Root(), "docs", "guides", "*.md")))
	pages = append(pages, filepath.Join(Root(), "README.md"), filepath.Join(Root(), "docs", "reference", "scripting.md"))
	for _, page := range pages {
		t.Run(strings.TrimSuffix(filepath.Base(page), ".md"), func(t *testing.T) {
			t.Parallel()
			manual.Run(t, page, *mendManual)
		})
	}
}
