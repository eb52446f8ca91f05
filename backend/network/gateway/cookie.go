package gateway

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"keyward/backend/fault"
	"keyward/backend/internal/durable"
	"keyward/backend/network/edge"
	"keyward/backend/profile"
)

const cookieLife = 30 * 24 * time.Hour

// loadCookieKey gives the random half of a signature's key. Without it, a stolen cookie could be used to test guesses.
func loadCookieKey(home *profile.Profile) ([]byte, error) {
	const size = 32
	path, fresh := home.Path("gateway", "cookie-key"), make([]byte, size)
	rand.Read(fresh)
	err := os.MkdirAll(bansFolder(home), 0o700)
	if err == nil {
		err = durable.Create(path, bytes.NewReader(fresh))
	}
	if errors.Is(err, fs.ErrExist) {
		fresh, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fault.New(fault.Failed, "cannot keep the gateway's cookie key: %w", err).
			WithHint("Check that this user can write to %s.", home.Home)
	}
	if len(fresh) != size {
		return nil, fault.New(fault.Refused, "%s is damaged", path).
			WithHint("Delete it, and a new one is made. Browsers will be asked for the key again.")
	}
	return fresh, nil
}

// cookieName has, over HTTPS, the prefix that keeps a neighbouring domain from setting it.
func cookieName(visitor edge.Visitor) string {
	if visitor.Secure {
		return "__Host-keyward_gateway"
	}
	return "keyward_gateway"
}

func (g *Gateway) sign(key *key, visitor edge.Visitor, issued int64) string {
	mac := hmac.New(sha256.New, g.cookieKey)
	_, _ = fmt.Fprintf(mac, "keyward gateway cookie\n%x\n%d\n%s", key.version, issued, edge.Network(visitor.Address))
	return fmt.Sprintf("%d.%x", issued, mac.Sum(nil))
}

func (g *Gateway) cookie(key *key, visitor edge.Visitor) *http.Cookie {
	return &http.Cookie{
		Name: cookieName(visitor), Value: g.sign(key, visitor, g.now().Unix()), Path: "/", MaxAge: int(cookieLife / time.Second),
		HttpOnly: true, Secure: visitor.Secure, SameSite: http.SameSiteLaxMode,
	}
}

// keyOfCookie does not count a bad cookie as a guess: it is far too long to guess, and honest ones go stale.
func (g *Gateway) keyOfCookie(r *http.Request, visitor edge.Visitor) *key {
	cookie, err := r.Cookie(cookieName(visitor))
	if err != nil {
		return nil
	}
	seconds, _, _ := strings.Cut(cookie.Value, ".")
	issued, err := strconv.ParseInt(seconds, 10, 64)
	if age := g.now().Sub(time.Unix(issued, 0)); err != nil || age < -time.Minute || age >= cookieLife {
		return nil
	}
	keys, _ := g.keys.read()
	for _, key := range keys {
		if hmac.Equal([]byte(cookie.Value), []byte(g.sign(key, visitor, issued))) {
			return key
		}
	}
	return nil
}
