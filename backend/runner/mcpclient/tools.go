package mcpclient

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"keyward/internal/text"
)

const (
	maxTools = 1000
	// maxToolName is the longest that every model provider takes.
	maxToolName = 64
)

// Tool is one of a server's tools.
type Tool struct {
	// Name is mcp_<server>_<tool>.
	Name, Description string
	Schema            json.RawMessage
}

// offer is a server's tools, and its own name for each.
type offer struct {
	tools    []Tool
	ownNames map[string]string
}

// listTools also returns the server's own name for each tool.
func listTools(ctx context.Context, server string, client *mcp.ClientSession) (tools []Tool, ownNames map[string]string, err error) {
	ownNames = map[string]string{}
	if capabilities := client.InitializeResult().Capabilities; capabilities != nil && capabilities.Tools == nil {
		return nil, ownNames, nil
	}
	for tool, err := range client.Tools(ctx, nil) {
		if err != nil {
			return nil, nil, err
		}
		if len(tools) == maxTools {
			return nil, nil, fmt.Errorf("it has more than %d tools", maxTools)
		}
		if tool == nil {
			continue
		}
		name := toolName(server, tool.Name)
		if _, taken := ownNames[name]; taken {
			continue
		}
		schema, err := json.Marshal(tool.InputSchema)
		if err != nil {
			return nil, nil, err
		}
		tools, ownNames[name] = append(tools, Tool{name, tool.Description, schema}), tool.Name
	}
	return tools, ownNames, nil
}

// toolName changes a name that providers would refuse, and marks it so that it stays distinct.
func toolName(server, tool string) string {
	name := "mcp_" + server + "_" + tool
	allowed := strings.Map(func(r rune) rune {
		if text.IsAlphanumeric(r) || r == '-' {
			return r
		}
		return '_'
	}, name)
	if allowed == name && len(name) <= maxToolName {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	mark := fmt.Sprintf("_%x", sum[:4])
	return allowed[:min(len(allowed), maxToolName-len(mark))] + mark
}

// textOf names the parts of a result that are not text.
func textOf(result *mcp.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, content.Text)
		case *mcp.ResourceLink:
			parts = append(parts, "[link: "+content.URI+"]")
		case *mcp.EmbeddedResource:
			if content.Resource != nil && content.Resource.Text != "" {
				parts = append(parts, content.Resource.Text)
			} else {
				parts = append(parts, "[a file, not shown]")
			}
		default:
			parts = append(parts, "[an image or other media, not shown]")
		}
	}
	if len(parts) == 0 && result.StructuredContent != nil {
		structured, _ := json.Marshal(result.StructuredContent)
		return string(structured)
	}
	return strings.Join(parts, "\n")
}
