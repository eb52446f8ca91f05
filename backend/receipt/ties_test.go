package receipt_test

import (
	"net/http"
	"strings"
	"testing"

	"keyward/backend/receipt"
	. "keyward/internal/testkit"
)

func TestANarrowTieHoldsHoweverARequestIsWritten(t *testing.T) {
	const origin = "https://api.example.net"
	grants := receipt.Grants{
		Hosts: map[string][]string{"key": {receipt.Tie{Origin: origin, Methods: "GET,POST", Path: "/v1/chat"}.Stored()}},
	}
	for written, want := range map[string]bool{
		"GET /v1/chat": true, "POST /v1/chat/": true, "GET /v1/chat/a?b=../c": true, "GET /v1/%63hat/a": true,
		"GET /v1/chat/group%2Fproject": true,
		"GET /v1/chat/main...topic":    true, "GET /v1/chat/100%25": true, "POST /v1/chat X-Http-Method-Override:get": true,

		"DELETE /v1/chat": false, "get /v1/chat": false, "GET /v1": false,
		"GET /": false, "GET /v1/chats": false, "GET /v1/chat.json": false,
		"GET /v1%2Fchat": false, "GET /v1/chat%2Fa": false, "GET //v1/chat": false, "GET /V1/chat": false, "GET /v1/chat;a/b": false,
		"GET /v1/chat/../keys": false, "GET /v1/chat/%2e%2E/keys": false,
		"GET /v1/chat/..%2fkeys": false, "GET /v1/chat/%252e%252e/keys": false,
		`GET /v1/chat/..\keys`: false, "GET /v1/chat/..;/keys": false, "GET /v1/chat/..%20/keys": false, "GET /v1/chat/.%09./keys": false,
		"GET /v1/chat/%c0%ae%c0%ae/keys": false, "GET /v1/chat/%252e%252e%252f%25/keys": false,
		"POST /v1/chat X-Http-Method-Override:DELETE": false,
		"POST /v1/chat X_http_method:DELETE":          false, "POST /v1/chat?_method=DELETE": false,
		"POST /v1/chat?a=b;%5Fmethod=PUT": false, "GET /v1/chat X-Original-Url:/keys": false,
	} {
		words := strings.Fields(written)
		request := Must(http.NewRequestWithContext(t.Context(), words[0], origin+words[1], nil))
		for _, header := range words[2:] {
			name, value, _ := strings.Cut(header, ":")
			request.Header.Set(name, value)
		}
		if grants.Sends("key", origin, request) != want {
			t.Errorf("%s: sent is %v", written, !want)
		}
		if grants.Sends("key", origin+":8443", request) || grants.Sends("other", origin, request) || grants.Sends("key", origin, nil) {
			t.Errorf("%s: the tie holds for another port, another secret, or the whole host", written)
		}
	}
}
