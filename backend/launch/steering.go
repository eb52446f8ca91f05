package launch

import "strings"

// steering are the variables by which the system, shells, runtimes and package managers are told what code to load,
// where their settings are, and which servers to trust. A * at either end stands for anything. No such list is complete.
const steering = `PATH PATHEXT COMSPEC SYSTEMROOT WINDIR HOME USERPROFILE APPDATA LOCALAPPDATA TMPDIR TMP TEMP XDG_* DISPLAY DBUS_*
LD_* DYLD_* GCONV_PATH GLIBC_TUNABLES LOCPATH NLSPATH HOSTALIASES RES_OPTIONS LOCALDOMAIN TERMINFO* GIO_* GTK_* QT_*
SHELL SHELLOPTS BASH* ENV IFS CDPATH FPATH ZDOTDIR PS0 PS1 PS2 PS4 PROMPT_COMMAND INPUTRC PSMODULEPATH
*EDITOR VISUAL *PAGER BROWSER LESS* VIMINIT *_ASKPASS SSH_AUTH_SOCK RSYNC_RSH TAR_OPTIONS
NODE_OPTIONS NODE_PATH NODE_REPL_* NODE_TLS_* NPM_CONFIG_* PNPM_* YARN_* COREPACK_* BUN_* DENO_* ELECTRON_* ESBUILD_BINARY_PATH
PYTHON* PYTEST_* PIP_* UV_* CONDA* VIRTUAL_ENV PERL* RUBY* GEM_* BUNDLE_* LUA_* PHPRC PHP_INI_* R_PROFILE* R_ENVIRON*
*JAVA_OPTIONS JAVA_TOOL_OPTIONS JAVA_OPTS JAVA_HOME CLASSPATH MAVEN_OPTS GRADLE_OPTS DOTNET_* CORECLR_* COR_*
GOFLAGS GOENV GOROOT GOPATH GOPROXY GOSUMDB GONOSUMDB GOINSECURE GOTOOLCHAIN GOCACHEPROG GOAUTH GODEBUG CGO_* RUST* CARGO_*
CC CXX CPP AR LD CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH MAKE MAKEFLAGS MAKEFILES GNUMAKEFLAGS
GIT_* DOCKER_HOST DOCKER_CONFIG KUBECONFIG AWS_CONFIG_FILE CURL_HOME WGETRC NETRC
*_PROXY SSL_CERT_* SSLKEYLOGFILE OPENSSL_* *_CA_BUNDLE *_CA_CERTS`

// credentials are no settings, although some begin like one, as CARGO_REGISTRY_TOKEN and LD_SDK_KEY do.
const credentials = `*_TOKEN *_KEY *_SECRET *_PASSWORD *_USERNAME`

const addresses = `*URL *URI *HOST *ENDPOINT* *_BASE *_ADDR *_ADDRESS *_SERVER *_DSN *_REGISTRY`

func steersPrograms(name string) bool {
	return strings.HasPrefix(strings.ToUpper(name), "KEYWARD_") || (!matches(credentials, name) && matches(steering, name))
}

func namesAnAddress(name string) bool { return matches(addresses, name) }

// matches ignores case, as Windows and several tools do.
func matches(patterns, name string) bool {
	name = strings.ToUpper(name)
	for pattern := range strings.FieldsSeq(patterns) {
		core, anyStart := strings.CutPrefix(pattern, "*")
		core, anyEnd := strings.CutSuffix(core, "*")
		if name == core || (anyEnd && strings.HasPrefix(name, core)) || (anyStart && strings.HasSuffix(name, core)) ||
			(anyStart && anyEnd && strings.Contains(name, core)) {
			return true
		}
	}
	return false
}
