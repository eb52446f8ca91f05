//go:build e2e

package e2e

import (
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"keyward/backend/daemon"
	"keyward/backend/network/gateway"
	"keyward/backend/secret"
	"keyward/internal/testkit"
)

// browse opens the driver's own browser, MiniBrowser, in place of the app.
func (d *Desktop) browse() *Window {
	w := &Window{Desktop: d, theme: "light", logPath: filepath.Join(d.t.TempDir(), "browser.log")}
	w.startDriver()
	d.t.Cleanup(w.explainFailure)
	var session struct{ SessionID string }
	must(d.t, w.driver.post("/session", map[string]any{"capabilities": map[string]any{}}, &session))
	w.driver.url += "/session/" + session.SessionID
	return w
}

func TestTheGatewayInABrowser(t *testing.T) {
	const key = "q0D7mXw1Zk9+Lr4TbV2sYh8e"
	for _, skin := range []string{"plain", "terminal"} {
		t.Run(skin, func(t *testing.T) {
			owner := testkit.NewPerson(t)
			holder := owner.Create(t, filepath.Join(t.TempDir(), "gate.adf"), "friends", key)
			var seconds atomic.Int64
			running, err := daemon.Start(daemon.Options{
				Profile: owner.Profile, Listen: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler),
				Gateway: gateway.Settings{Agent: holder.Path(), Secrets: []string{"friends"}, Skin: skin},
				Now:     func() time.Time { return time.Unix(1_800_000_000+seconds.Load(), 0) },
			})
			must(t, err)
			t.Cleanup(running.Stop)

			w := NewDesktop(t).browse()
			visit := func(path string) { must(t, w.driver.post("/url", map[string]any{"url": running.Address + path}, nil)) }
			// The driver can lose its answer to a script while a page is being replaced.
			shows := func(words string) {
				eventually(t, func() error {
					return w.driver.execute(`if (!document.body.innerText.includes(arguments[0])) throw new Error('no ' + arguments[0])`,
						nil, words)
				})
			}
			enter := func(typed, answer string) {
				w.Type("Key", typed)
				w.Click("Continue")
				shows(answer)
			}
			visit("/ping")
			shows("Enter the key")
			w.WaitForNoText("Wait")
			w.Screenshot("gateway-" + skin)
			enter("wrong", "That key is not right.")
			enter("wrong again", "Wait 1 s")
			w.Screenshot("gateway-" + skin + "-wait")

			seconds.Add(1)
			enter(key, "alf/0.2")
			visit("/agents")
			shows(string(holder.DID()))

			must(t, holder.SetSecret("friends", secret.Hide("another key")))
			visit("/ping")
			shows("Enter the key")
		})
	}
}
