package tools

import (
	"context"

	"keyward/backend/runner/gate"
	"keyward/backend/runner/mcpclient"
)

// FromServer puts an MCP server's tool behind the gate. It counts as a change, whatever the server says of it.
func FromServer(session *mcpclient.Session, offered mcpclient.Tool, restricted bool) Tool {
	return Tool{
		Name: offered.Name, Description: offered.Description, Schema: string(offered.Schema), Class: gate.Change, Restricted: restricted,
		Run: func(ctx context.Context, c *Call) (string, error) {
			result, failed, err := session.Call(ctx, offered.Name, c.Args.JSON())
			if failed && err == nil {
				err = failure("TOOL_ERROR", "%s", result)
			}
			return result, err
		},
	}
}
