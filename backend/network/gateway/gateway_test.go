package gateway

import (
	"cmp"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/copies"
	"keyward/backend/fault"
	"keyward/backend/merge"
	"keyward/backend/network/mesh"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

const right, other, stranger = "the first key", "the second key", "192.0.2.1:1"

// site is a gateway on a clock of its own. No request leaves the process.
type site struct {
	*testing.T
	owner  Person
	holder *agent.Agent
	now    time.Time
	skin   string
	behind http.HandlerFunc
	guard  http.Handler
}

func newSite(t *testing.T) *site {
	s := &site{T: t, owner: NewPerson(t), now: time.Unix(1_800_000_000, 0)}
	s.holder = s.owner.Create(t, filepath.Join(t.TempDir(), "gate.adf"), "one", right, "two", other)
	s.behind = func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write([]byte(r.Header.Get(mesh.GatewayHeader))) }
	s.restart()
	return s
}

func (s *site) restart() {
	keys := Must(OpenKeys(Settings{Agent: s.holder.Path(), Secrets: []string{"one", "two"}}, agent.Source{Profile: s.owner.Profile}))
	s.guard = Must(New(keys, Must(LoadSkin(s.skin)), slog.New(slog.DiscardHandler), func() time.Time { return s.now })).Guard(s.behind)
}

func (s *site) ask(from, target, form string, headers ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodGet, target, strings.NewReader(form)), httptest.NewRecorder()
	if r.RemoteAddr = from; form != "" {
		r.Method = http.MethodPost
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	s.guard.ServeHTTP(w, r)
	return w
}

func (s *site) header(from, key string) *httptest.ResponseRecorder {
	return s.ask(from, "/agents", "", mesh.GatewayHeader, key)
}

func (s *site) form(from, key string) *httptest.ResponseRecorder {
	return s.ask(from, formPath, url.Values{"secret": {key}, "next": {"/agents"}}.Encode())
}

func (s *site) expect(what string, got *httptest.ResponseRecorder, status int) {
	if s.Helper(); got.Code != status {
		s.Errorf("%s: got %d %s, want %d", what, got.Code, got.Body, status)
	}
}

func (s *site) logIn(key string) func(from string) *httptest.ResponseRecorder {
	cookie, _, _ := strings.Cut(s.form(stranger, key).Header().Get("Set-Cookie"), ";")
	return func(from string) *httptest.ResponseRecorder { return s.ask(from, "/agents", "", "Cookie", cookie) }
}

func TestOnlyHealthNeedsNoKey(t *testing.T) {
	s := newSite(t)
	s.expect("health", s.ask(stranger, "/health", ""), 200)
	for _, path := range []string{"/", "/health/", "/health/../agents", "/favicon.ico", "/agents/bob/health", formPath} {
		s.expect(path, s.ask(stranger, path, ""), 401)
	}
	if got := s.header(stranger, " "+other); got.Code != 200 || got.Body.Len() > 0 {
		t.Errorf("the right key gives %d, and the route saw %q", got.Code, got.Body)
	}
}

func TestACookieDiesWithItsKeyItsAgeOrItsAddress(t *testing.T) {
	s := newSite(t)
	first, second := s.logIn(right), s.logIn(other)
	s.restart()
	s.expect("after a restart", first(stranger), 200)
	s.expect("from elsewhere", first("192.0.2.2:1"), 401)
	s.expect("made up", s.ask(stranger, "/", "", "Cookie", "keyward_gateway=1800000000.00"), 401)

	OK(t, s.holder.SetSecret("one", secret.Hide("a new key")))
	s.expect("a replaced key's cookie", first(stranger), 401)
	s.expect("a replaced key", s.header(stranger, right), 401)
	s.expect("its replacement", s.header(stranger, "a new key"), 200)
	s.expect("another key's cookie", second(stranger), 200)
	OK(t, s.holder.SetSecret("one", secret.Hide(right)))
	s.expect("once the old value is back", first(stranger), 401)

	first = s.logIn(right)
	OK(t, s.holder.DeleteSecret("one"))
	s.expect("a deleted key's cookie", first(stranger), 401)
	s.now = s.now.Add(cookieLife)
	s.expect("an old cookie", second(stranger), 401)
	OK(t, s.holder.DeleteSecret("two"))
	s.expect("with no key left", s.form(stranger, ""), 503)
}

func TestAConnectionIsToldWhenItsKeyGoes(t *testing.T) {
	s := newSite(t)
	s.behind = func(_ http.ResponseWriter, r *http.Request) {
		OK(t, s.holder.DeleteSecret("one"))
		<-r.Context().Done()
	}
	s.restart()
	s.expect("an upgrade", s.ask(stranger, "/", "", mesh.GatewayHeader, right, "Upgrade", "websocket"), 200)
}

func TestACookieIsSecureOverHTTPS(t *testing.T) {
	cookie := Must(http.ParseSetCookie(newSite(t).ask(stranger, "https://example.com"+formPath,
		"secret="+url.QueryEscape(right)).Header().Get("Set-Cookie")))
	if !cookie.Secure || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || !strings.HasPrefix(cookie.Name, "__Host-") {
		t.Errorf("got %s", cookie)
	}
}

func TestWrongKeysOfBothKindsLeadToOneBan(t *testing.T) {
	s := newSite(t)
	from := []string{"[2001:db8::1]:1", "[2001:db8::2]:1"}
	ban := func() {
		for i, wait := range []string{"", "1", "3", "10", "86400"} {
			s.now = s.now.Add(10 * time.Second)
			guess := []func(string, string) *httptest.ResponseRecorder{s.header, s.form}[i%2]
			if got := guess(from[i%2], "wrong").Header().Get("Retry-After"); got != wait {
				t.Errorf("failure %d waits %q, want %q", i+1, got, wait)
			}
		}
	}
	ban()
	s.restart()
	s.expect("banned", s.header(from[0], right), 403)
	s.expect("another network", s.header("[2001:db8:0:1::1]:1", right), 200)
	if bans := Must(Bans(s.owner.Profile, s.now)); len(bans) != 1 || bans[0].Address.String() != "2001:db8::" {
		t.Errorf("the bans are %v", bans)
	}
	OK(t, Lift(s.owner.Profile, "2001:db8::2"))
	s.expect("lifted", s.header(from[0], right), 200)
	Fails(t, Lift(s.owner.Profile, "2001:db8::2"), fault.Failed, "not banned")
	ban()
	s.now = s.now.Add(banLength)
	s.expect("a day later", s.header(from[0], right), 200)
}

func TestGuessesSentTogetherDoNotSlipPastTheWait(t *testing.T) {
	s := newSite(t)
	var judged atomic.Int32
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			if s.header("10.0.0.1:1", "wrong").Code == 401 {
				judged.Add(1)
			}
		})
	}
	if group.Wait(); judged.Load() != 2 {
		t.Errorf("%d guesses were judged", judged.Load())
	}
	s.expect("a private address", s.header("10.0.0.1:1", right), 403)
}

func TestASharedAddressWaitsButIsNeverBanned(t *testing.T) {
	s := newSite(t)
	behindProxy := func(key string) *httptest.ResponseRecorder {
		return s.ask("127.0.0.1:1", "/", "", mesh.GatewayHeader, key, "X-Forwarded-For", "192.0.2.1")
	}
	for range 8 {
		s.now = s.now.Add(30 * time.Second)
		s.expect("a guess", behindProxy("wrong"), 401)
	}
	s.expect("the right key during a wait", behindProxy(right), 429)
	s.expect("a local program", s.header("127.0.0.1:1", right), 200)
	s.now = s.now.Add(30 * time.Second)
	s.expect("the right key after it", behindProxy(right), 200)
}

func TestTheFormLeadsNowhereOffTheSite(t *testing.T) {
	s := newSite(t)
	for next, want := range map[string]string{
		"/agents?a=b": "/agents?a=b", "//example.net": "", `/\example.net`: "",
		"/\t/example.net": "", "https://example.net": "", "": "", formPath: "",
	} {
		got := s.ask(stranger, formPath, url.Values{"secret": {right}, "next": {next}}.Encode())
		if got.Code != 303 || got.Header().Get("Location") != cmp.Or(want, "/") {
			t.Errorf("%q leads to %d %q", next, got.Code, got.Header().Get("Location"))
		}
	}
	s.expect("a huge form", s.form(stranger, strings.Repeat("x", 1<<20)), 400)
	for range failuresToBan {
		s.expect("another site's form", s.ask(stranger, formPath, "secret=wrong", "Sec-Fetch-Site", "cross-site"), 403)
	}
	s.expect("that site's reader", s.header(stranger, right), 200)
}

func TestASkinsPlaceholdersAreFilledOnceAndEscaped(t *testing.T) {
	s := newSite(t)
	s.skin = t.TempDir()
	_, err := LoadSkin(s.skin)
	Fails(t, err, fault.Refused, "skin.json")
	OK(t, os.WriteFile(filepath.Join(s.skin, "skin.json"), []byte(`{"name":"mine","failure_redirect":"google_search"}`), 0o600))
	OK(t,
		os.WriteFile(filepath.Join(s.skin, "template.html"), []byte(`/_gateway|{{next_url}}|{{ error }}|{{ cooldown}}|{{ other }}`), 0o600))
	s.restart()
	got := s.ask(stranger, formPath, url.Values{"secret": {"wrong"}, "next": {`/"><b>{{error}}`}}.Encode(), "Accept", "text/html")
	want := `/_gateway|/&#34;&gt;&lt;b&gt;{{error}}|That key is not right.|0|{{ other }}`
	if got.Body.String() != want || got.Header().Get("Location") != "" {
		t.Errorf("got %s", got.Body)
	}
}

func (s *site) plant(path, name, value string) {
	SQL(s, path, `INSERT OR REPLACE INTO adf_identity (purpose, value, encryption_algo) VALUES (?, CAST(? AS BLOB), 'plain')`, name, value)
}

func TestWhoeverWritesTheFileCannotChooseAKey(t *testing.T) {
	t.Parallel()
	const planted = "a planted key"
	for how, plant := range map[string]func(s *site, path string){
		"in place of a key":     func(s *site, path string) { s.plant(path, "one", planted) },
		"where one was deleted": func(s *site, path string) { OK(s, s.holder.DeleteSecret("one")); s.plant(path, "one", planted) },
		"and renamed by the owner": func(s *site, path string) {
			OK(s, s.holder.DeleteSecret("one"))
			s.plant(path, "spare", planted)
			OK(s, s.owner.Open(s, path).RenameSecret("spare", "one"))
		},
		"in a copy that is merged": func(s *site, path string) {
			copied := Copy(s, path, filepath.Join(s.TempDir(), "gate.adf"))
			s.plant(copied, "one", planted)
			s.owner.Open(s, copied)
			OK(s, s.holder.SetSecret("three", secret.Hide("so that neither receipt serves")))
			Must(copies.Merge(s.owner.Me(), path, copied, copies.Options{Prefer: merge.Theirs}))
		},
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			path := s.holder.Path()
			plant(s, path)
			OK(t, s.owner.Open(t, path).SetSecret("later", secret.Hide("the mark outlasts other changes")))
			s.expect("the planted key", s.header(stranger, planted), 401)
			s.expect("another key", s.header("192.0.2.2:1", other), 200)
			_, err := OpenKeys(Settings{Agent: path, Secrets: []string{"one"}}, agent.Source{Profile: s.owner.Profile})
			Fails(t, err, fault.Refused, "admits nobody")

			OK(t, s.owner.Open(t, path).SetSecret("one", secret.Hide(planted)))
			s.expect("once the owner has set it", s.header("192.0.2.3:1", planted), 200)
		})
	}
}
