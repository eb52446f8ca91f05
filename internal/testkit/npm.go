package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// NpmPackage installs one version of another maker's package into .tools, once, and returns the node_modules that holds it.
func NpmPackage(name, version string) string {
	folder := filepath.Join(Root(), ".tools", strings.NewReplacer("@", "", "/", "-").Replace(name)+"-"+version)
	modules := filepath.Join(folder, "node_modules")
	if _, err := os.Stat(filepath.Join(modules, ".package-lock.json")); err != nil {
		install := exec.Command("npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", name+"@"+version)
		install.Stdout, install.Stderr = os.Stderr, os.Stderr
		Must(0, install.Run())
	}
	return modules
}
