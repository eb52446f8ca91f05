package tools

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"time"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/message"
	"keyward/backend/network/mesh"
	"keyward/backend/runner/gate"
)

func messageTools() []Tool {
	statuses := []any{"unread", "read", "archived"}
	return []Tool{
		{
			Name: "msg_list", Class: gate.Read, Run: countMessages,
			Description: "Count the messages in your inbox.", Schema: object(properties{}),
		},
		{
			Name: "msg_read", Class: gate.Read, Run: readMessages,
			Schema: object(properties{
				"status": oneOf("", statuses...), "limit": aNumber(""),
				"include_original": {Type: "boolean", Description: "Add each message as it arrived"},
			}),
			Description: "Read messages, and mark them as read. " +
				"Only a verified message is really from its sender; a name is always just a claim.",
		},
		{
			Name: "msg_update", Class: gate.Change, Run: updateMessages, Description: "Set the status of messages in your inbox.",
			Schema: object(properties{"message_ids": listOf("string", ""), "status": oneOf("", statuses...)}, "message_ids", "status"),
		},
		editing(deleteMessages, Tool{
			Name: "msg_delete", Class: gate.Change, Description: "Delete messages from your inbox.",
			Schema: object(properties{"message_ids": listOf("string", "")}, "message_ids"),
		}),
		{
			Name: "msg_send", Class: gate.Change, Effect: checkMaySend, Run: sendMessage, Description: "Send a message to another agent.",
			Schema: object(properties{
				"content": aString(""), "recipient": aString("A DID, or the handle of an agent on this computer"),
				"address":   aString("The URL of its inbox or card, if it is elsewhere"),
				"parent_id": aString("The id of the message that this answers, which then gives recipient and address"),
				"thread_id": aString(""), "subject": aString(""), "content_type": aString(""),
				"attachments": listOf("string", "Paths of your own files"),
				"meta":        {Type: "object"}, "message_meta": {Type: "object"},
			}, "content"),
		},
		{
			Name: "agent_discover", Class: gate.Read, Run: discover, Schema: object(properties{}),
			Description: "List the agents on this computer, and at the listeners that your owner has named.",
		},
	}
}

func countMessages(_ context.Context, c *Call) (summary string, err error) {
	err = c.view(func(reader *adf.Reader) error {
		n, err := reader.InboxCounts()
		summary = fmt.Sprintf("Unread: %d\nRead: %d\nArchived: %d\nTotal: %d",
			n["unread"], n["read"], n["archived"], n["unread"]+n["read"]+n["archived"])
		return err
	})
	return summary, err
}

func updateMessages(_ context.Context, c *Call) (string, error) {
	return "OK", c.Agent.Mark(c.text("status"), c.Args.Get("message_ids").Strings()...)
}

func deleteMessages(c *Call, e *custody.Edit) (string, error) {
	for _, id := range c.Args.Get("message_ids").Strings() {
		if err := e.Tx.DeleteReceived(id); err != nil {
			return "", err
		}
	}
	return "OK", nil
}

// addressee is whom a message goes to. Replies are one group, since each goes back where a message came from.
func addressee(c *Call) string {
	var parts []string
	if c.text("parent_id") != "" {
		parts = append(parts, "as a reply")
	}
	if recipient := c.text("recipient"); recipient != "" {
		parts = append(parts, fmt.Sprintf("to %q", recipient))
	}
	if address := c.text("address"); address != "" {
		parts = append(parts, fmt.Sprintf("at %q", address))
	}
	return cmp.Or(strings.Join(parts, " "), "to nobody")
}

func checkMaySend(c *Call) error {
	c.Scope = addressee(c)
	switch mode := c.State.Settings().Messaging.Mode; {
	case mode == config.ListenOnly:
		return failure("DISABLED", "The agent only listens, and sends nothing.")
	case mode == config.RespondOnly && (c.text("parent_id") == "" || c.text("recipient")+c.text("address") != ""):
		return failure("DISABLED", "The agent only answers: give parent_id, and neither recipient nor address.")
	default:
		return nil
	}
}

func sendMessage(ctx context.Context, c *Call) (string, error) {
	draft := message.Draft{
		To: c.text("recipient"), Content: c.Args.Get("content"), Subject: c.text("subject"), ContentType: c.text("content_type"),
		ThreadID: c.text("thread_id"), Meta: c.Args.Get("meta"), OuterMeta: c.Args.Get("message_meta"),
	}
	address, err := c.Agent.AsReply(&draft, c.text("parent_id"), c.text("address"))
	if err != nil {
		return "", err
	}
	if draft.Attachments, err = attachments(c); err != nil {
		return "", err
	}
	client := c.guardedClient(c.Grants(c.State).Listeners)
	transport := mesh.Over(client)
	if neighbour, state := c.neighbour(draft.To); neighbour != nil && c.text("address") == "" {
		defer neighbour.Rest()
		draft.To, address, transport = string(state.DID), "local:"+state.Handle(), c.inProcess(neighbour)
	} else if address == "" {
		return "", invalid("That names no agent on this computer, or several. Give a DID from agent_discover, an address, or parent_id.")
	} else if address, err = mesh.FindInbox(ctx, client, &draft.To, address); err != nil {
		return "", err
	}
	sent, err := c.Agent.Send(ctx, draft, address, func(ctx context.Context, final string, wire *jsonv.Value) (int, string, error) {
		// This is after the outbox filters, which may have changed both.
		switch to := wire.Get("to").Str(); {
		case !c.State.Settings().Messaging.Admits(to, true):
			return 0, "", failure("DISABLED", "The agent's allow or block list does not admit that recipient.")
		case !c.trustsFilters() && (to != draft.To || final != address):
			return 0, "", failure("PROTECTION_DENIED",
				"A filter that need not be authorized changed where the message goes, so it was not sent.")
		}
		return transport(ctx, final, wire)
	})
	if err != nil {
		return "", err
	}
	return encode(sent)
}

func attachments(c *Call) (attached []*jsonv.Value, _ error) {
	size := 0
	for _, name := range c.Args.Get("attachments").Strings() {
		file, err := c.file(name)
		if err != nil {
			return nil, err
		}
		if size += len(file.Content); size > message.MaxSize {
			return nil, invalid("The attachments are past the limit of 1 MiB for a message.")
		}
		content := []byte(c.Redactor(c.State)(string(file.Content)))
		attached = append(attached, jsonv.NewObject().SetString("filename", path.Base(name)).SetString("content_type", file.MimeType).
			SetString("transfer", "inline").SetString("data", base64.StdEncoding.EncodeToString(content)).
			Set("size_bytes", jsonv.NewInt(len(content))))
	}
	return attached, nil
}

// scopeFor is how near this agent is to a neighbour: in its directory if its own folder holds the other.
func (c *Call) scopeFor(neighbour *mesh.Agent) mesh.Scope {
	if strings.HasPrefix(neighbour.Source.Path, filepath.Dir(c.State.Path)+string(filepath.Separator)) {
		return mesh.Directory
	}
	return mesh.Localhost
}

// visible are the neighbours that answer this agent.
func (c *Call) visible(yield func(*mesh.Agent, *custody.State) bool) {
	for _, neighbour := range c.Neighbours() {
		state, err := neighbour.State()
		if err == nil && state.Path != c.State.Path && mesh.CheckReachable(state.Config, c.scopeFor(neighbour)) == nil &&
			!yield(neighbour, state) {
			return
		}
	}
}

// neighbour is nil unless exactly one agent goes by the name. Any agent can choose any handle.
func (c *Call) neighbour(name string) (only *mesh.Agent, its *custody.State) {
	for neighbour, state := range c.visible {
		if name == string(state.DID) || (!strings.HasPrefix(name, "did:") && name == state.Handle()) {
			if only != nil && its.DID != state.DID {
				return nil, nil
			}
			only, its = neighbour, state
		}
	}
	return only, its
}

func (c *Call) inProcess(neighbour *mesh.Agent) mesh.Transport {
	return func(ctx context.Context, _ string, wire *jsonv.Value) (int, string, error) {
		parsed, err := message.Parse([]byte(wire.JSON()))
		if err == nil {
			_, err = neighbour.Receive(ctx, parsed, mesh.Caller{Scope: c.scopeFor(neighbour)}, time.Now())
		}
		if rejection, ok := errors.AsType[*message.Rejection](err); ok {
			return rejection.Status, rejection.Text, nil
		}
		if err != nil {
			return http.StatusServiceUnavailable, "Agent is unavailable", nil //nolint:nilerr // the cause is not the sender's to know
		}
		return http.StatusAccepted, "", nil
	}
}

func discover(ctx context.Context, c *Call) (string, error) {
	var report struct {
		Local    []message.CardVerdict `json:"local"`
		Remote   []mesh.Found          `json:"remote"`
		Problems []string              `json:"problems,omitempty"`
	}
	for neighbour := range c.visible {
		if card, err := neighbour.Card(""); err == nil {
			report.Local = append(report.Local, message.VerifyCard(card, time.Now()))
		}
	}
	listeners := c.Grants(c.State).Listeners
	for _, listener := range listeners {
		found, err := mesh.Discover(ctx, c.guardedClient(listeners), listener)
		if report.Remote = append(report.Remote, found...); err != nil {
			report.Problems = append(report.Problems, err.Error())
		}
	}
	return encode(report)
}
