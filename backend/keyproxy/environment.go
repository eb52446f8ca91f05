package keyproxy

import (
	"bytes"
	"os"
	"slices"
	"strings"
)

// trustVariables each name a file of certificates, for curl, Python, Node, npm, git, Rust, Deno, AWS and gRPC.
const trustVariables = "SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE PIP_CERT NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO " +
	"CARGO_HTTP_CAINFO DENO_CERT AWS_CA_BUNDLE GRPC_DEFAULT_SSL_ROOTS_FILE_PATH npm_config_cafile"

// Environment points a program at the proxy's host and port, and at a file that holds Bundle.
func (p *Proxy) Environment(address, bundlePath string) (variables []string) {
	if !p.options.Open {
		address = p.login() + "@" + address
	}
	// A program's own test servers are none of the proxy's business, but no list can leave out just one port.
	direct := "localhost,127.0.0.1,::1"
	if slices.ContainsFunc(p.Hosts(), isLoopback) {
		direct = ""
	}
	set := func(names, value string) {
		for name := range strings.FieldsSeq(names) {
			variables = append(variables, name+"="+value)
		}
	}
	set("HTTPS_PROXY https_proxy HTTP_PROXY http_proxy ALL_PROXY all_proxy", "http://"+address)
	set("NO_PROXY no_proxy", direct)
	set("NODE_USE_ENV_PROXY", "1")
	set(trustVariables, bundlePath)
	return variables
}

// Bundle is the run's CA, and then all that the program would have trusted without it, which the hosts in tunnels need. It is PEM.
func (p *Proxy) Bundle() []byte {
	roots, rootsPath := systemRoots()
	bundle, read := slices.Concat(p.authority.root, roots, []byte("\n")), []string{rootsPath}
	for name := range strings.FieldsSeq(trustVariables) {
		if path := os.Getenv(name); path != "" && !slices.Contains(read, path) {
			own, _ := os.ReadFile(path) // one that cannot be read was of no use to the program either
			bundle, read = append(bundle, certificatesIn(own)...), append(read, path)
		}
	}
	return bundle
}

// certificatesIn leaves out all else. Such a file may also hold a private key, and a program may have made it a link to any other.
// Decoding a system's worth would slow the start.
func certificatesIn(file []byte) (certificates []byte) {
	const begin = "-----BEGIN "
	for _, block := range bytes.Split(file, []byte(begin))[1:] {
		kind, _, _ := bytes.Cut(block, []byte("-----"))
		end := "-----END " + string(kind) + "-----"
		if body, _, ends := bytes.Cut(block, []byte(end)); ends && bytes.HasSuffix(kind, []byte("CERTIFICATE")) {
			certificates = append(append(append(certificates, begin...), body...), end+"\n"...)
		}
	}
	return certificates
}
