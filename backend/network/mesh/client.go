package mesh

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
	"keyward/backend/message"
	"keyward/backend/network/netguard"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// OwnersClient goes where the owner says, and nowhere that a peer redirects it to.
func OwnersClient() *http.Client {
	return &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// GatewayHeader carries the key of a listener's private gateway. Send it only to the address that the key is for.
const GatewayHeader = "X-Keyward-Gateway-Key"

// ClientFor is OwnersClient with a gateway key, if one is given, which goes to that address's scheme, host and port and to no other.
func ClientFor(typed string, key secret.Text) (*http.Client, error) {
	client := OwnersClient()
	if !key.Given() {
		return client, nil
	}
	if strings.TrimSpace(typed) == "" { // a reply's address is its sender's choice
		return nil, fault.New(fault.Usage, "a gateway key goes only to an address that you give").
			WithHint("Nothing was sent. Give the address too.")
	}
	address, err := ParseAddress(typed)
	if err != nil {
		return nil, err
	}
	value := strings.TrimSpace(key.Reveal())
	if value == "" || strings.ContainsFunc(value, unicode.IsControl) {
		return nil, fault.New(fault.Refused, "the gateway key is not one line of text").WithHint("Nothing was sent. Copy it again.")
	}
	client.Transport = presenter{netguard.Origin(address), secret.Hide(value)}
	return client, nil
}

type presenter struct {
	origin string
	key    secret.Text
}

func (p presenter) RoundTrip(request *http.Request) (*http.Response, error) {
	if netguard.Origin(request.URL) == p.origin {
		request = request.Clone(request.Context())
		request.Header.Set(GatewayHeader, p.key.Reveal())
	}
	return http.DefaultTransport.RoundTrip(request)
}

// ParseAddress reads a URL as people type it. Without a scheme it is http, as listeners are.
func ParseAddress(typed string) (*url.URL, error) {
	if typed = strings.TrimSpace(typed); !strings.Contains(typed, "://") {
		typed = "http://" + typed
	}
	address, err := url.Parse(typed)
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, fault.New(fault.Usage, "the address is not an http or https URL").
			WithHint("It looks like http://host:7295/agents/NAME/card.")
	}
	address.Path, address.RawPath = strings.TrimRight(address.Path, "/"), ""
	return address, nil
}

func exchange(ctx context.Context, client *http.Client, address *url.URL, body *jsonv.Value) (int, *jsonv.Value, error) {
	const patience, maxAnswer = 30 * time.Second, 8 << 20
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if body != nil {
		request, err = http.NewRequestWithContext(ctx, http.MethodPost, address.String(), strings.NewReader(body.JSON()))
	}
	if err != nil {
		return 0, nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := client.Do(request)
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return 0, nil, refusal
	}
	if err != nil {
		return 0, nil, Unreached(address.Host, err)
	}
	defer func() { _ = response.Body.Close() }()
	content, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswer)) // what is cut short does not parse
	if err := WrongDoor(address.Host, response, content); err != nil {
		return response.StatusCode, nil, err
	}
	answer, _ := jsonv.Parse(string(content))
	return response.StatusCode, answer, nil
}

// Over is the Transport that posts with a client.
func Over(client *http.Client) Transport {
	return func(ctx context.Context, address string, wire *jsonv.Value) (int, string, error) {
		inbox, err := ParseAddress(address)
		if err != nil {
			return 0, "", err
		}
		status, answer, err := exchange(ctx, client, inbox, wire)
		return status, answer.Get("error").Str(), err
	}
}

// Found is an agent at a listener.
type Found struct {
	message.CardVerdict
	// Address is its card at that listener. The card's own addresses are not signed, so they are not used.
	Address string `json:"address"`
}

// Discover verifies the cards at an address: one card's, or all of a listener's.
func Discover(ctx context.Context, client *http.Client, typed string) ([]Found, error) {
	const maxCards = 1000
	address, err := ParseAddress(typed)
	if err != nil {
		return nil, err
	}
	if !strings.HasSuffix(address.Path, "/card") {
		address.Path = strings.TrimSuffix(address.Path, "/agents") + "/agents"
	}
	status, answer, err := exchange(ctx, client, address, nil)
	switch {
	case err != nil:
		return nil, err
	case status != http.StatusOK:
		return nil, fault.New(fault.Failed, "%s answered %d %s", address.Host, status, text.Shorten(answer.Get("error").Str(), 300)).
			WithHint("Check the address, and the agent's visibility.")
	case answer.Get("handle") != nil:
		return []Found{{message.VerifyCard(answer, time.Now()), address.String()}}, nil
	case answer.Kind() != jsonv.Array:
		return nil, fault.New(fault.Refused, "%s did not answer with agent cards", address.Host).
			WithHint("A listener's port is usually 7295.")
	}
	found := []Found{}
	for _, card := range answer.Items()[:min(len(answer.Items()), maxCards)] {
		verdict := message.VerifyCard(card, time.Now())
		found = append(found, Found{verdict, address.String() + "/" + url.PathEscape(verdict.Handle) + "/card"})
	}
	return found, nil
}

// FindInbox turns the address of a card or a listener into an inbox's. A verified card fills in an empty recipient.
func FindInbox(ctx context.Context, client *http.Client, to *string, typed string) (string, error) {
	address, err := ParseAddress(typed)
	if err != nil {
		return "", err
	}
	agentPath, isCard := strings.CutSuffix(address.Path, "/card")
	if isCard {
		found, err := Discover(ctx, client, typed)
		switch {
		case err != nil:
			return "", err
		case len(found) != 1 || (*to == "" && !found[0].Verified):
			return "", fault.New(fault.Refused, "the card at that address is not signed by the agent that it names").
				WithHint("Nothing was sent. A daemon without its owner's phrase cannot sign cards, so get the agent's DID from its owner.").
				WithCure("give that DID", "--to")
		case *to != "" && *to != string(found[0].DID):
			return "", fault.New(fault.Refused, "the card at that address is of %s, not of the recipient", found[0].DID).
				WithHint("Nothing was sent.")
		}
		*to, address.Path = string(found[0].DID), agentPath+"/inbox"
	}
	if *to == "" {
		return "", fault.New(fault.Usage, "the message has no recipient").WithHint("Give the recipient's DID, or the address of its card.")
	}
	if err := identity.DID(*to).Check(); err != nil && strings.HasPrefix(*to, "did:key:") {
		return "", fault.New(fault.Refused, "the recipient's DID cannot be used: %w", err).
			WithHint("Nothing was sent. Copy it again, whole.")
	}
	if address.Path == "" {
		address = address.JoinPath("agents", url.PathEscape(*to), "inbox")
	}
	return address.String(), nil
}

// VerifyCard judges a card that was saved or pasted.
func VerifyCard(document string) (message.CardVerdict, error) {
	card, err := jsonv.Parse(document)
	if err != nil || card.Kind() != jsonv.Object || card.Get("handle") == nil {
		return message.CardVerdict{}, fault.New(fault.Refused, "this is not an agent's card").
			WithHint("A card is the JSON that a listener gives at /agents/NAME/card.").
			WithCure("get the card of an agent of yours", "card show")
	}
	return message.VerifyCard(card, time.Now()), nil
}

// TravelsInClear reports whether a key sent to this address could be read on the way.
func TravelsInClear(typed string) bool {
	address, err := ParseAddress(typed)
	return err == nil && address.Scheme == "http" && !netguard.IsLoopbackName(address.Hostname())
}
