//go:build unix

package main

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	. "keyward/internal/testkit"
)

const proxyTranscript = `
[!exec:curl] skip 'needs curl'
keyward new a.adf
stdin key
keyward secret set a.adf API_KEY
stdin port
keyward secret set a.adf PORT
stdin database
keyward secret set a.adf DATABASE_URL
keyward permit host a.adf API_KEY $TIED --path /v1

# The program has placeholders, and the owner is told which of them are of no use.
keyward exec a.adf --all --proxy -- env
stdout '^API_KEY=sk-keyward[0-9a-f]{40}$'
! stdout 'CANARY|^PORT=3000'
stderr 'no boundary'
stderr 'tied to no host.*: PORT\.'
stderr 'must read these itself.*: DATABASE_URL\.'
stderr 'add --expose NAME'
capture BUNDLE '(?m)^SSL_CERT_FILE=(.*)$'
! exists $BUNDLE
keyward exec a.adf --all --proxy --expose PORT,DATABASE_URL --mask -- env
stdout '^PORT=3000$'
stdout '^DATABASE_URL=\[redacted\]$'
! stderr expose
exits 2 keyward exec a.adf --all --proxy --expose ABSENT -- env
exits 2 keyward exec a.adf --all --allow $OTHER -- env
exits 2 keyward exec a.adf --all --proxy --allow '*' -- env

# The tied host gets the key, and its echo does not come back.
keyward exec a.adf --env K=API_KEY --proxy -- sh -c 'curl -sS -u "me:$K" $TIED/v1/a'
stdout '^true \[redacted\]\*+$'
keyward secret uses a.adf API_KEY
stdout 'proxy +https://127'
! stdout exec
keyward exec a.adf --env K=API_KEY --proxy -- sh -c 'curl -sS -u "me:$K" $TIED/v2'
stdout 'was not sent'
stderr 'was not sent'

# Another host is refused until it is allowed, and then gets the placeholder.
! keyward exec a.adf --env K=API_KEY --proxy -- curl -sS $OTHER
stderr 'is refused.*add --allow https://127'
keyward exec a.adf --env K=API_KEY --proxy --allow $OTHER -- sh -c 'curl -sS -u "me:$K" $OTHER'
stdout '^false sk-keyward'

exits 42 keyward exec a.adf --env K=API_KEY --proxy -- sh -c 'exit 42'
exec sh signal.sh
stdout '^trapped 7$'
stdout '^killed 143$'

-- key --
sk-CANARY-0123456789
-- port --
3000
-- database --
postgres://app:CANARY@db/shop
-- signal.sh --
mkfifo ready
keyward exec a.adf --all --proxy -- sh -c 'trap "exit 7" TERM; echo > ready; while :; do sleep 0.05; done' &
read -r _ < ready
kill -TERM $!
wait $!
echo "trapped $?"
keyward exec a.adf --all --proxy -- sh -c 'kill -TERM $$'
echo "killed $?"
`

func TestAProgramBehindTheProxy(t *testing.T) {
	t.Parallel()
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		fmt.Fprintln(w, password == "sk-CANARY-0123456789", password)
	})
	tied, other, transcript := httptest.NewTLSServer(echo), httptest.NewTLSServer(echo), filepath.Join(t.TempDir(), "proxy.txt")
	t.Cleanup(tied.Close)
	t.Cleanup(other.Close)
	OK(t, os.WriteFile(transcript, []byte(proxyTranscript), 0o600))
	testscript.Run(t,
		testscript.Params{Files: []string{transcript}, Cmds: (&script{t: t}).commands(), Setup: func(env *testscript.Env) error {
			roots := env.WorkDir + "/roots.pem"
			env.Vars = append(env.Vars, "TIED="+tied.URL, "OTHER="+other.URL, "SSL_CERT_FILE="+roots)
			return errors.Join(setUp(env),
				os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: tied.Certificate().Raw}), 0o600))
		}})
}
