//go:build sdk

package daemon

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/livekit/protocol/auth"
	wire "github.com/livekit/protocol/livekit"
	"github.com/twitchtv/twirp"
	"google.golang.org/protobuf/proto"

	"keyward/backend/voice"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/livekit"
)

func verified(token, apiSecret string) (*auth.ClaimGrants, error) {
	parsed, err := auth.ParseAPIToken(token)
	if err != nil {
		return nil, err
	}
	_, grants, err := parsed.Verify(map[string]string{livekit.APIKey: apiSecret}[parsed.APIKey()])
	return grants, err
}

func TestLiveKitsVerifierReadsTheIntendedGrants(t *testing.T) {
	v := withVoice(t, "bob")
	microphone := []wire.TrackSource{wire.TrackSource_MICROPHONE}
	expect := func(token, room string, kind wire.ParticipantInfo_Kind, sources []wire.TrackSource) {
		t.Helper()
		grants := Must(verified(token, livekit.APISecret))
		want := &wire.ParticipantPermission{
			CanPublish: true, CanSubscribe: true, CanPublishData: true, CanPublishSources: sources,
			CanUpdateMetadata: kind == wire.ParticipantInfo_AGENT,
		}
		video := grants.Video
		if !proto.Equal(video.ToPermission(), want) || !video.RoomJoin || video.Room != room || grants.GetParticipantKind() != kind {
			t.Errorf("%s has %v in %s, as %v", grants.Identity, video.ToPermission(), video.Room, grants.GetParticipantKind())
		}
		if video.RoomAdmin || video.RoomCreate || video.RoomList || video.RoomRecord || video.IngressAdmin || video.Agent ||
			grants.SIP != nil {
			t.Errorf("%s has a right beyond its room: %+v", grants.Identity, video)
		}
		if _, err := verified(token, "another secret"); err == nil {
			t.Error("another secret verifies it")
		}
	}
	caller, worker := v.begin("bob")
	expect(caller.Get("token").Str(), caller.Get("room").Str(), wire.ParticipantInfo_STANDARD, microphone)
	expect(worker.Get("token").Str(), caller.Get("room").Str(), wire.ParticipantInfo_AGENT, microphone)
	for _, other := range []string{worker.Get("control_token").Str(), v.workerKey("bob"), v.daemonToken()} {
		if _, err := verified(other, livekit.APISecret); err == nil {
			t.Error("a credential of Keyward's passes for a room token")
		}
	}

	v.set("bob", voice.Change{Video: new(true)})
	caller, _ = v.begin("bob")
	expect(caller.Get("token").Str(), caller.Get("room").Str(), wire.ParticipantInfo_STANDARD,
		append(microphone, wire.TrackSource_CAMERA, wire.TrackSource_SCREEN_SHARE, wire.TrackSource_SCREEN_SHARE_AUDIO))

	v.ahead.Store(int64(-13 * time.Minute))
	caller, _ = v.begin("bob")
	if _, err := verified(caller.Get("token").Str(), livekit.APISecret); err == nil || !strings.Contains(err.Error(), "expired") {
		t.Errorf("a token of 13 minutes ago gives %v", err)
	}
}

// roomService is behind the server that LiveKit generates.
type roomService struct {
	wire.RoomService
	mu    sync.Mutex
	calls []proto.Message
}

func (s *roomService) note(call proto.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, call)
}

func (s *roomService) CreateRoom(_ context.Context, request *wire.CreateRoomRequest) (*wire.Room, error) {
	s.note(request)
	return &wire.Room{Name: request.GetName()}, nil
}

// DeleteRoom answers as for a room that has closed by itself, which must not be tried again.
func (s *roomService) DeleteRoom(_ context.Context, request *wire.DeleteRoomRequest) (*wire.DeleteRoomResponse, error) {
	s.note(request)
	return nil, twirp.NotFoundError("no such room")
}

func TestLiveKitsRoomServiceReadsTheRequests(t *testing.T) {
	v, service := withVoice(t, "bob"), &roomService{}
	generated := wire.NewRoomServiceServer(service)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		grants, err := verified(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), livekit.APISecret)
		if err != nil || !grants.Video.RoomCreate || grants.Video.RoomJoin {
			t.Errorf("the request's token gives %+v, %v", grants, err)
		}
		generated.ServeHTTP(w, r)
	}))
	defer web.Close()
	v.set("bob", voice.Change{URL: web.URL})
	caller, _ := v.begin("bob")
	for range 2 {
		v.api("POST", "/agents/bob/voice/"+caller.Get("session_id").Str()+"/stop", "")
	}
	room := caller.Get("room").Str()
	want := []proto.Message{&wire.CreateRoomRequest{Name: room}, &wire.DeleteRoomRequest{Room: room}}
	if !slices.EqualFunc(service.calls, want, proto.Equal) {
		t.Errorf("the service got %v", service.calls)
	}
}
