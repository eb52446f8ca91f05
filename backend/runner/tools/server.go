package tools

import (
	"context"

	"keyward/backend/runner/gate"
	"keyward/backend/runner/mcpclient"
)

// Session is a connection to an MCP server.
type Session interface {
	Call(ctx context.Context, tool, argsJSON string) (result string, isError bool, err error)
}

// FromServer puts an MCP server's tool behind the gate. It counts as a change, whatever the server says of it.
func FromServer(server string, session Session, offered mcpclient.Tool) Tool {
	return Tool{
		Name: offered.Name, Description: offered.Description, Schema: outline(offered.Schema),
		Class: gate.Change, Server: server, serverSchema: offered.Schema,
		Run: func(ctx context.Context, c *Call) (string, error) {
			result, failed, err := session.Call(ctx, offered.Name, c.Args.JSON())
			if failed && err == nil {
				err = failure("TOOL_ERROR", "%s", result)
			}
			return result, err
		},
	}
}
