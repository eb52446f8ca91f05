package structure

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestThePageOfRulesNamesRealTestsAndEveryFuzzTarget(t *testing.T) {
	page, err := os.ReadFile("../../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	declared, declaration := map[string]bool{}, regexp.MustCompile(`(?m)^func ((Test|Fuzz)\w+)\(`)
	for _, pattern := range []string{"backend/*", "backend/*/*", "backend/*/*/*", "cmd/*"} {
		paths, _ := filepath.Glob("../../" + pattern + "/*_test.go") // the patterns are well formed
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
				if declared[match[1]] = true; match[2] == "Fuzz" && !strings.Contains(string(page), "`"+match[1]+"`") {
					t.Errorf("docs/rules.md lacks %s", match[1])
				}
			}
		}
	}
	for _, name := range regexp.MustCompile(`\b(Test|Fuzz)[A-Z]\w+`).FindAllString(string(page), -1) {
		if !declared[name] {
			t.Errorf("docs/rules.md names %s, which is gone", name)
		}
	}
}
