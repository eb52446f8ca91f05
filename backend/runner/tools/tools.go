// Package tools is all that a running agent can do, and the one way to it:
// Box.Call, which takes every action past the gate and every result past the redactor.
package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"keyward/backend/config"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/sandbox"
)

// Tool is one thing that an agent can do. All that the executor knows of it is here.
type Tool struct {
	Name, Description string
	// Schema is what its arguments are held to.
	Schema *jsonschema.Schema
	Class  gate.Class
	// Effect, if set, works out what one call would do, and changes nothing. It may refuse the
	// call, raise its class, give its scope, or add protections and concerns for the gate.
	Effect func(*Call) error
	// Run does it, once the gate has agreed.
	Run func(context.Context, *Call) (string, error)

	// Method is set for what only code may call, under the config's code_execution.
	Method bool
	// Granted is set for what a grant offers. The config need not name it, and can still turn it off or restrict it.
	Granted bool
	// Server is the MCP server that offers it, if any, and serverSchema the schema in that server's words.
	Server       string
	serverSchema json.RawMessage
	// Subject is the argument that the log names and a grant is held to, and Secret the one that nobody is shown.
	Subject, Secret string
	Gives           Output
}

// Output is what kind of thing a tool's result is.
type Output int

// The outputs.
const (
	// Data reaches code as a value if it reads as JSON.
	Data Output = iota
	// Words stay text even then.
	Words
	// SecretValue stays text and is not redacted: the one way that a secret reaches code.
	SecretValue
)

// Builtin are Keyward's own tools and methods.
func Builtin() []Tool {
	return slices.Concat(fileTools(), metaTools(), messageTools(), codeTools(), configTools(), identityMethods(), timerTools(),
		[]Tool{fetchTool(), childTool()})
}

// Declared is the config's word on the tool.
func (t Tool) Declared(settings *config.Settings) config.Tool {
	switch {
	case t.Method:
		return settings.Code.Method(t.Name)
	case t.Server != "":
		return settings.ServerTool(t.Server, t.Name)
	default:
		declared, named := settings.Tools.Find(t.Name)
		declared.Enabled = declared.Enabled || (t.Granted && !named)
		return declared
	}
}

// SchemaJSON is the schema that a model is shown.
func (t Tool) SchemaJSON() (json.RawMessage, error) {
	if t.serverSchema != nil {
		return t.serverSchema, nil
	}
	return json.Marshal(t.Schema)
}

func failure(code, format string, args ...any) error {
	return &sandbox.CallError{Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return failure("INVALID_INPUT", format, args...) }

func encode(value any) (string, error) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(encoded.String(), "\n"), err
}
