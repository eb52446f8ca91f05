package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"keyward/backend/adf"
	"keyward/backend/jsonv"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/sandbox"
)

func codeTools() []Tool {
	return []Tool{{
		Name: "sys_code", Class: gate.Use, Run: runCode,
		Description: "Run JavaScript in a sandbox, and get what it returns. `await adf.<tool>({...})` calls your tools.",
		Schema:      object(properties{"code": aString("The body of an async function"), "timeout": aNumber("Milliseconds")}, "code"),
	}, {
		Name: "sys_lambda", Class: gate.Use, Effect: checkLambda, Run: runLambda,
		Description: "Call a function in one of your own JavaScript or TypeScript files.",
		Schema: object(properties{
			"source": aString("path/file.ts:function; the function defaults to main"),
			"args":   {Type: "object"}, "timeout": aNumber("Milliseconds"),
		}, "source"),
	}, {
		Name: "model_invoke", Class: gate.Use, Method: true, Run: invokeModel, Gives: Words,
		Schema: object(properties{"prompt": aString(""), "system": aString("")}, "prompt"),
	}}
}

func invokeModel(ctx context.Context, c *Call) (string, error) {
	if c.Args.Get("model").Truthy() {
		return "", invalid("model_invoke uses the agent's own model. Leave out model.")
	}
	redact := c.Redactor(c.State)
	return c.Invoke(ctx, redact(c.text("system")), redact(c.text("prompt")))
}

type depthKey struct{}

// Host answers the calls of code.
func (b *Box) Host(authorized bool) sandbox.Host {
	const maxDepth = 4 // each level is a process with memory of its own
	caller := gate.Code
	if authorized {
		caller = gate.AuthorizedCode
	}
	return func(ctx context.Context, name, arguments string) (string, error) {
		depth, _ := ctx.Value(depthKey{}).(int)
		if depth >= maxDepth {
			return "", failure("CIRCULAR_CALL", "Code is nested more than %d deep.", maxDepth)
		}
		result := b.Call(context.WithValue(ctx, depthKey{}, depth+1), caller, name, arguments)
		if result.Code != "" {
			return "", failure(result.Code, "%s", result.Text)
		}
		if result.gives != Data || !json.Valid([]byte(result.Text)) {
			return jsonv.NewString(result.Text).JSON(), nil
		}
		return result.Text, nil
	}
}

func (c *Call) runScript(ctx context.Context, script sandbox.Script, authorized bool) (string, error) {
	script.Timeout = cmp.Or(c.State.Settings().Limits.CodeTime, time.Minute)
	if asked := c.Args.Get("timeout").Float(); asked >= 1 && asked < float64(script.Timeout.Milliseconds()) {
		script.Timeout = time.Duration(asked) * time.Millisecond
	}
	result, err := sandbox.Run(ctx, script, c.Host(authorized))
	output := ""
	if result.Output != "" {
		output = "\nOutput:\n" + strings.TrimRight(result.Output, "\n")
	}
	switch {
	case err != nil:
		return "", failure("FN_ERROR", "Error: %v%s", err, output)
	case c.Caller != gate.Model:
		return cmp.Or(result.JSON, "null"), nil
	default:
		return "Result: " + cmp.Or(result.JSON, "undefined") + output, nil
	}
}

func runCode(ctx context.Context, c *Call) (string, error) {
	return c.runScript(ctx, sandbox.Script{Path: "code.js", Source: c.text("code")}, false)
}

// authorizedCode comes from the state that the receipt was checked against, and never from a later reading.
func (c *Call) authorizedCode(path string) (file adf.CodeFile, authorized bool) {
	for _, file := range c.State.Code {
		if file.Path == path && file.Authorized {
			return file, true
		}
	}
	return file, false
}

func checkLambda(c *Call) error {
	path, _ := adf.SplitLambda(c.text("source"))
	_, authorized := c.authorizedCode(path)
	switch {
	case c.Caller != gate.Model && !c.State.Settings().Code.Method(c.Tool).Enabled:
		return failure("DISABLED", "Code may not call sys_lambda.")
	case authorized && c.Caller == gate.Code:
		return failure("REQUIRES_AUTHORIZED_CALLER", "Only authorized code may call the authorized file %.200q.", path)
	case authorized:
		c.Protections = append(c.Protections,
			fmt.Sprintf("The file %.200q is authorized, so it may use restricted tools without asking again.", path))
	}
	return nil
}

func runLambda(ctx context.Context, c *Call) (string, error) {
	path, function := adf.SplitLambda(c.text("source"))
	code, authorized := c.authorizedCode(path)
	code.Path = path
	source, err := c.State.OpenCode(code)
	if err != nil {
		return "", err
	}
	// One that became authorized while the owner was asked about something less runs without that trust.
	if authorized = authorized && len(c.Protections) > 0; !authorized {
		file, err := c.file(path)
		if err != nil {
			return "", err
		}
		if !file.Seal.Believed() {
			return "", failure("UNVERIFIED", "Another program put %.200q there as plain text, so it does not run.", path)
		}
		// Code could return a secret that is written in its own file in any form, so it does not get one.
		source = []byte(c.Redactor(c.State)(string(file.Content)))
	}
	argument := cmp.Or(c.Args.Get("args"), jsonv.NewObject()).JSON()
	return c.runScript(ctx, sandbox.Script{Path: path, Source: string(source), Function: function, Argument: argument}, authorized)
}
