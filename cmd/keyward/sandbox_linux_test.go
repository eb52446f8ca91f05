package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

const sandboxKey = "sk-CANARY0123456789abcdefghijklmnop"

// newKeyedHost has an agent whose secret KEY is tied to a server, which it trusts.
func newKeyedHost(t *testing.T, url, certificate string) host {
	h := newHost(t)
	h.through = []string{"env", "SSL_CERT_FILE=" + certificate, "OWNERS_VARIABLE=" + sandboxKey}
	h.run("", "new", "scout.adf")
	h.run(sandboxKey, "secret", "set", "scout.adf", "KEY")
	h.run("", "permit", "host", "scout.adf", "KEY", url, "--yes")
	return h
}

// confined runs a script in a folder of its own. $0 is its argument.
func (h host) confined(script, argument string, flags ...string) string {
	h.Helper()
	args := append([]string{"exec", "scout.adf", "--all", "--sandbox", h.TempDir()}, flags...)
	return h.run("", append(args, "--", "sh", "-ec", script, argument)...)
}

// keyedServer is at localhost, and serves its files only for the real key. /echo repeats that.
func keyedServer(t *testing.T) (url, certificate string) {
	files := t.TempDir()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		switch given := r.Header.Get("Authorization"); {
		case password != sandboxKey && given != "Bearer "+sandboxKey:
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			http.Error(w, "wrong key", http.StatusUnauthorized)
		case r.URL.Path == "/echo":
			w.Header().Set("X-Seen", given)
			fmt.Fprintln(w, given, base64.StdEncoding.EncodeToString([]byte(sandboxKey)))
		default:
			http.FileServer(http.Dir(files)).ServeHTTP(w, r)
		}
	}))
	key := Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "test server"
	signed := Must(x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: key}}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	url, certificate = strings.Replace(server.URL, "127.0.0.1", "localhost", 1), filepath.Join(t.TempDir(), "server.pem")
	OK(t, os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	publish(t, files, url)
	return url, certificate
}

// publish writes a page, a git repository, and a package each for npm, pip and Go. Each says "arrived".
func publish(t *testing.T, folder, url string) {
	zipped := func(pairs ...string) string {
		var archive bytes.Buffer
		writer := zip.NewWriter(&archive)
		for i := 0; i < len(pairs); i += 2 {
			Must(io.WriteString(Must(writer.Create(pairs[i])), pairs[i+1]))
		}
		OK(t, writer.Close())
		return archive.String()
	}
	const manifest, info = `{"name": "tiny", "version": "1.0.0", "description": "arrived"}`, "tiny-1.0.dist-info/"
	var tarball bytes.Buffer
	packing := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(packing)
	OK(t, archive.WriteHeader(&tar.Header{Name: "package/package.json", Mode: 0o644, Size: int64(len(manifest))}))
	Must(io.WriteString(archive, manifest))
	OK(t, archive.Close())
	OK(t, packing.Close())
	for name, content := range map[string]string{
		"page": "arrived",
		"npm/tiny": `{"name": "tiny", "dist-tags": {"latest": "1.0.0"},
			"versions": {"1.0.0": {"name": "tiny", "version": "1.0.0", "dist": {"tarball": "` + url + `/npm/tiny.tgz"}}}}`,
		"npm/tiny.tgz": tarball.String(),
		"pip/tiny/tiny-1.0-py3-none-any.whl": zipped("tiny.py", "print('arrived')", info+"RECORD", "",
			info+"METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
			info+"WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"),
		"go/example.test/tiny/@v/v1.0.0.info": `{"Version": "v1.0.0"}`,
		"go/example.test/tiny/@v/v1.0.0.mod":  "module example.test/tiny\n",
		"go/example.test/tiny/@v/v1.0.0.zip":  zipped("example.test/tiny@v1.0.0/page", "arrived"),
	} {
		OK(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		OK(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	git := exec.Command("sh", "-ec", `git init -q; git add page; git -c user.name=n -c user.email=e commit -qm m; git update-server-info`)
	git.Dir, git.Env = folder, []string{"PATH=" + os.Getenv("PATH")}
	OK(t, git.Run())
}

func TestEachClientWorksInTheSandbox(t *testing.T) {
	url, certificate := keyedServer(t)
	owner := newKeyedHost(t, url, certificate)
	python := func(library string) string {
		return `/usr/bin/python3 -c "import ` + library + `; print(` + library +
			`.get('$0/page', headers={'Authorization': 'Bearer $KEY'}).text)"`
	}
	const login = `"https://user:$KEY@${0#https://}"`
	for client, script := range map[string]string{
		"curl":     `curl -sSf -H "Authorization: Bearer $KEY" "$0/page"`,
		"git":      `git clone -q ` + login + `/.git copy; cat copy/page`,
		"requests": python("requests"),
		"httpx":    python("httpx"),
		"fetch":    `node -e "fetch('$0/page', {headers: {authorization: 'Bearer $KEY'}}).then(r => r.text()).then(console.log)"`,
		"go": `GONOSUMDB=example.test GOPROXY=` + login +
			`/go go mod download example.test/tiny@v1.0.0; cat ~/go/pkg/mod/example.test/*/page`,
		"npm": `echo "${0#https:}/npm/:_authToken=$KEY" > ~/.npmrc
			npm install --no-audit --no-update-notifier --fetch-retries 0 --registry "$0/npm/" tiny >&2
			node -p "require('tiny/package.json').description"`,
		"pip": `/usr/bin/python3 -m pip install -q --disable-pip-version-check --target . --index-url ` + login +
			`/pip tiny; /usr/bin/python3 -m tiny`,
	} {
		// Clients go straight to localhost. Without the exception, those that know proxies use the one that they would for any other host.
		for way, first := range map[string]string{"direct": "", "proxied": "unset NO_PROXY no_proxy; "} {
			if way == "proxied" && client != "curl" && Stressed(0, 1) == 0 {
				continue
			}
			t.Run(client+" "+way, func(t *testing.T) {
				t.Parallel()
				h := owner
				h.T = t
				if got := h.confined(first+script, url); got != "arrived" {
					t.Errorf("it printed %q", got)
				}
			})
		}
	}
}

func TestNoKeyIsWithinASandboxedProgramsReach(t *testing.T) {
	url, certificate := keyedServer(t)
	h := newKeyedHost(t, url, certificate)
	project := h.path("project")
	OK(t, os.Mkdir(project, 0o700))
	OK(t, os.WriteFile(project+"/.env", []byte("KEY="+sandboxKey), 0o600))
	OK(t, os.Rename(h.path("scout.adf"), project+"/scout.agent"))
	seen := h.run("", "exec", "project/scout.agent", "--all", "--sandbox", "project", "--", "sh", "-c", `
		env; cat /proc/*/environ /proc/*/cmdline .env scout.agent /run/keyward/*.pem /etc/* 2>&1; ls ../home 2>&1
		curl -sSi -H "Authorization: Bearer $KEY" "$0/echo"; curl -sSi -u "user:$KEY" "$0/echo"`, url)
	encoded := func(text string) string { return base64.RawStdEncoding.EncodeToString([]byte(text)) }
	for _, leak := range []string{
		sandboxKey, encoded(sandboxKey), encoded("user:" + sandboxKey), "SQLite format", "PRIVATE KEY", "KEYWARD_",
	} {
		if strings.Contains(seen, leak) {
			t.Errorf("the program saw %q", leak)
		}
	}
	if strings.Count(strings.ToLower(seen), "x-seen: ") != 2 || !strings.Contains(seen, "KEY=sk-") ||
		!strings.Contains(seen, "../home': No such") {
		t.Errorf("the search did not run:\n%.3000s", seen)
	}
}

func TestOfficialClientsWorkInTheSandbox(t *testing.T) {
	if Stressed(0, 1) == 0 {
		t.Skip("it installs from npm, so it is part of make stress")
	}
	// OpenAI's is the last that runs on Node 20.
	for _, client := range []struct {
		maker                      model.Maker
		name, version, prefix, ask string
	}{
		{model.AsOpenAI, "openai", "6.49.0", "OPENAI", `
			console.log((await client.responses.create({model, input: 'Hello'})).output_text)
			console.log((await client.chat.completions.stream({model, messages}).finalChatCompletion()).choices[0].message.content)`},
		{model.AsAnthropic, "@anthropic-ai/sdk", "1.25.0", "ANTHROPIC", `
			console.log((await client.messages.create({model, messages, max_tokens: 4096})).content.at(-1).text)
			console.log(await client.messages.stream({model, messages, max_tokens: 4096}).finalText())`},
	} {
		server := model.Strict(t, client.maker, func(model.Request) model.Turn { return model.Say("arrived") })
		server.SetKey(sandboxKey)
		h := newKeyedHost(t, strings.TrimSuffix(server.URL(), client.maker.Base), server.CertFile(t))
		modules := NpmPackage(client.name, client.version)
		program := fmt.Sprintf(`(async () => {
			const client = new (require(%q).default)({maxRetries: 0}), model = %q, messages = [{role: 'user', content: 'Hello'}]
			%s })()`, client.name, client.maker.Model, client.ask)
		script := fmt.Sprintf(`NODE_PATH='%s' %s_BASE_URL=%s node -e "$0"`, modules, client.prefix, server.URL())
		got := h.confined(script, program, "--read", modules, "--env", client.prefix+"_API_KEY=KEY")
		if got != "arrived\narrived" || len(server.Refusals()) > 0 {
			t.Errorf("%s printed %q, and the server refused %q", client.name, got, server.Refusals())
		}
	}
}
