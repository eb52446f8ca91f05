package mcpclient

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// environment is what every program gets beside its own variables. Nothing else of Keyward's own is passed on.
func environment(ctx context.Context, cache string) []string {
	variables := inherited("LANG LC_ALL TZ HTTPS_PROXY https_proxy HTTP_PROXY http_proxy NO_PROXY no_proxy " +
		"SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS")
	if cache != "" {
		variables = append(variables,
			"npm_config_cache="+filepath.Join(cache, "npm"), "npm_config_logs_max=0", // npm's logs quote the arguments
			"UV_CACHE_DIR="+filepath.Join(cache, "uv"), "UV_PYTHON_INSTALL_DIR="+filepath.Join(cache, "python"))
	}
	// Folders that only this process has were added on purpose, as by a virtual environment, and so come first.
	login := filepath.SplitList(loginPath(ctx))
	own := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return slices.Contains(login, folder) })
	return append(variables, "PATH="+strings.Join(append(own, login...), string(filepath.ListSeparator)))
}

func inherited(names string) (variables []string) {
	for name := range strings.FieldsSeq(names) {
		if value := os.Getenv(name); value != "" {
			variables = append(variables, name+"="+value)
		}
	}
	return variables
}

func pathIn(environment []string) string {
	for _, variable := range slices.Backward(environment) {
		if path, is := strings.CutPrefix(variable, "PATH="); is {
			return path
		}
	}
	return ""
}

// lookUp finds a program on the PATH that it will run with.
func lookUp(program, path string) (string, error) {
	if filepath.Base(program) != program {
		return program, nil
	}
	for _, folder := range filepath.SplitList(path) {
		if found, err := exec.LookPath(filepath.Join(folder, program)); err == nil && filepath.IsAbs(folder) {
			return found, nil
		}
	}
	return "", exec.ErrNotFound
}
