package voice

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"keyward/backend/fault"
	"keyward/backend/network/mesh"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	"keyward/backend/secrets"
)

type fields = map[string]any

// room is one session's place on a LiveKit server.
type room struct {
	receipt.Voice
	name      string
	apiSecret secret.Text
	now       func() time.Time
}

func (r room) sign(lifetime time.Duration, claims jwt.MapClaims) string {
	const skew = 5 * time.Second
	now := r.now()
	claims["iss"], claims["nbf"], claims["exp"] = r.APIKey, now.Add(-skew).Unix(), now.Add(lifetime).Unix()
	token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(r.apiSecret.Reveal())) // any bytes are a key
	return token
}

// joinToken spells out what it withholds, since LiveKit reads some rights as given when they are missing.
func (r room) joinToken(claims jwt.MapClaims, isWorker bool, sources ...string) string {
	const grace, longest = time.Minute, 15 * time.Minute
	claims["video"] = fields{
		"room": r.name, "roomJoin": true, "roomAdmin": false, "roomCreate": false,
		"canPublish": true, "canPublishSources": sources, "canSubscribe": true, "canPublishData": true,
		"canUpdateOwnMetadata": isWorker, // that is how a worker shows whether it listens or speaks
	}
	return r.sign(min(time.Duration(r.MaxSeconds)*time.Second+grace, longest), claims)
}

func (r room) callerToken() string {
	sources := []string{"microphone"}
	if r.Video {
		sources = append(sources, "camera", "screen_share", "screen_share_audio")
	}
	return r.joinToken(jwt.MapClaims{"sub": "caller", "name": "Caller"}, false, sources...)
}

// workerToken has the kind "agent" but not the grant of that name, which would let it register for jobs in any room of the server.
func (r room) workerToken(name string) string {
	return r.joinToken(jwt.MapClaims{"sub": "agent", "name": name, "kind": "agent"}, true, "microphone")
}

// create lets a server refuse to make rooms for those who join. Only then is a deleted room gone for good.
func (r room) create() error {
	return r.ask("CreateRoom", fields{"name": r.name})
}

func (r room) delete() (err error) {
	for range 2 {
		if err = r.ask("DeleteRoom", fields{"room": r.name}); err == nil || fault.Is(err, fault.NotFound) {
			return nil
		}
	}
	return err
}

// ask calls the room service, which speaks Twirp. Its token never leaves Keyward but for that server.
func (r room) ask(method string, request fields) error {
	const patience, maxAnswer = 3 * time.Second, 4 << 10
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	body, _ := json.Marshal(request) // strings and numbers always encode
	address := "http" + strings.TrimPrefix(r.URL, "ws") + "/twirp/livekit.RoomService/" + method
	call, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	call.Close = true
	call.Header.Set("Content-Type", "application/json")
	call.Header.Set("Authorization", "Bearer "+r.sign(time.Minute, jwt.MapClaims{"video": fields{"roomCreate": true}}))
	response, err := mesh.OwnersClient().Do(call)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	var failure struct{ Code string }
	_ = json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(&failure) // the status says enough
	switch {
	case response.StatusCode == http.StatusOK:
		return nil
	case response.StatusCode == http.StatusUnauthorized:
		return fault.New(fault.Refused, "LiveKit at %s does not accept the API key and secret", r.URL).
			WithHint("Check that they are one pair, and that this computer's clock is right.").
			WithCure("enter the secret again", "secret set", "FILE", secrets.LiveKitSecret)
	case failure.Code == "not_found":
		return fault.New(fault.Failed, "LiveKit has no such room").WithCode(fault.NotFound)
	default:
		return fmt.Errorf("%s answered %d to %s", r.URL, response.StatusCode, method)
	}
}
