package tools

import (
	"context"
	"errors"
	"slices"
	"strings"

	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/runner/gate"
	"keyward/backend/secret"
	"keyward/backend/secrets"
)

func identityMethods() []Tool {
	return []Tool{
		{
			Name: "get_identity", Method: true, Class: gate.Use, Run: getIdentity, Subject: "purpose", Gives: SecretValue,
			Schema: object(properties{"purpose": aString("")}),
		},
		editing(setIdentity, Tool{
			Name: "set_identity", Method: true, Class: gate.Change, Subject: "purpose", Secret: "value",
			Schema: object(properties{"purpose": aString(""), "value": aString("")}, "purpose", "value"),
		}),
		{Name: "identity_status", Method: true, Class: gate.Read, Run: identityStatus, Schema: object(nil)},
		{Name: "attestation_list", Method: true, Class: gate.Read, Run: listCertificates, Schema: object(nil)},
		editing(addCertificate, Tool{
			Name: "attestation_add", Method: true, Class: gate.Change,
			Schema: object(properties{"attestation": {Type: "object"}}, "attestation"),
		}),
		{
			Name: "attestation_issue", Method: true, Class: gate.Change, Run: issueCertificate,
			Schema: object(properties{"subject": aString(""), "role": aString(""), "scope": aString(""), "expires_at": aString("")},
				"subject", "role"),
		},
	}
}

func getIdentity(_ context.Context, c *Call) (string, error) {
	name := c.text("purpose")
	if name == "" {
		c.tool.Gives = Data // only the names
		var listed []*jsonv.Value
		for _, row := range c.State.Secrets() {
			listed = append(listed, jsonv.NewObject().SetString("purpose", row.Purpose).
				Set("encrypted", jsonv.NewBool(!custody.IsPlain(row))))
		}
		return jsonv.NewArray(listed...).JSON(), nil
	}
	return c.take(secrets.Use{Purpose: secrets.Code, Destination: "its code"}, name,
		failure("NOT_FOUND", "There is no secret %.200q that code may read.", name))
}

// take gives the same refusal whether a secret is missing, closed or not granted, so that the agent cannot tell which.
func (c *Call) take(use secrets.Use, name string, refusal error) (string, error) {
	use.Grants = new(c.Grants(c.State))
	value, err := secrets.TakeOne(c.State, use, name)
	if err != nil && !errors.Is(err, secrets.ErrNotRecorded) {
		err = refusal
	}
	return value.Reveal(), err
}

func setIdentity(c *Call, e *custody.Edit) (string, error) {
	name := agent.StoredName(e.Snapshot, c.text("purpose"))
	old, existed := e.Row(name)
	switch {
	case !custody.IsSecret(name) || agent.NeverForCode(name) || name == secrets.WorkerKey:
		return "", failure("PROTECTION_DENIED", "Code can never write %.200q.", name)
	case existed && !old.CodeAccess:
		c.Protections = append(c.Protections, "This replaces the secret "+name+", which code may not read. The old value is lost.")
	case !existed && (strings.HasPrefix(name, "provider:") || strings.HasPrefix(name, "mcp:") || secrets.IsForVoice(name)):
		c.Protections = append(c.Protections, "The secret "+name+" decides whose account the agent's work goes to.")
	}
	if slices.ContainsFunc(e.Settings().Servers, func(server config.Server) bool { return server.FillsArguments(name) }) {
		c.Concerns = append(c.Concerns, "The secret "+name+" is part of an MCP server's command, so this changes what is run.")
	}
	if err := agent.PutSecret(e, name, secret.Hide(c.text("value"))); err != nil {
		return "", failure("WRITE_ERROR", "%v.", err)
	}
	if row, _ := e.Row(name); !existed {
		row.CodeAccess = true
		e.PutRow(row)
	}
	return encode(map[string]any{"success": true, "purpose": name})
}

func identityStatus(_ context.Context, c *Call) (string, error) {
	return encode(map[string]any{
		"envelopes": map[string]any{
			"identity": c.State.EnvelopeState(envelope.Identity), "credentials": c.State.EnvelopeState(envelope.Credentials),
		},
		"password_protected": c.State.HasLock(),
	})
}

func listCertificates(_ context.Context, c *Call) (string, error) {
	var listed []*jsonv.Value
	for _, certificate := range c.State.ParsedCertificates() {
		listed = append(listed, certificate.Fields())
	}
	return jsonv.NewArray(listed...).JSON(), nil
}

// asInput gives code ADF's name for a mistake in its arguments.
func asInput(err error) error {
	if err != nil && slices.Contains([]fault.Kind{fault.Refused, fault.Usage}, fault.From(err).Kind) {
		return invalid("%v.", err)
	}
	if err != nil && fault.From(err).Kind == fault.Locked {
		return failure("NOT_CONFIGURED", "%v.", err)
	}
	return err
}

func addCertificate(c *Call, e *custody.Edit) (string, error) {
	return `{"success":true}`, asInput(agent.PutCertificate(e, c.Args.Get("attestation").JSON()))
}

func issueCertificate(_ context.Context, c *Call) (string, error) {
	certificate, err := agent.IssueAs(c.State, agent.PeerStatement{
		Subject: c.text("subject"), Role: c.text("role"), Scope: c.text("scope"), Expires: c.text("expires_at"),
	})
	return certificate.JSON(), asInput(err)
}
