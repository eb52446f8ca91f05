// Package mcpserver is a real MCP server for tests, over stdio or HTTP.
//
// Its tools are echo {text}, env {name}, read {path} (relative to HOME), fail {text},
// hang, and, over stdio only, exit {text} and spawn. With Shell it also has sh {text}.
// Strict is another, which refuses what it may.
package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	serveArgument = "serve-mcp"
	// Silent, as the argument of Command, gives a program that never answers.
	Silent = "silent"
	// Shell gives one that runs a line, to show what it can reach.
	Shell = "shell"
)

// Command runs the test binary as the server. Its TestMain must call ServeIfAsked.
func Command(extra ...string) (command string, args []string) {
	command, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return command, append([]string{serveArgument}, extra...)
}

// ServeIfAsked serves and exits if this process was started by Command, and else returns.
func ServeIfAsked() {
	if len(os.Args) < 2 || os.Args[1] != serveArgument {
		return
	}
	if len(os.Args) > 2 && os.Args[2] == Silent {
		time.Sleep(2 * time.Minute)
		os.Exit(1)
	}
	if len(os.Args) > 2 && os.Args[2] == strictArgument {
		serveStrictly(os.Args[3:])
	}
	server := newServer()
	addTool(server, "exit", "Writes the text to stderr and exits.", func(_ context.Context, in textInput) (string, error) {
		fmt.Fprintln(os.Stderr, in.Text)
		os.Exit(3)
		return "", nil
	})
	addTool(server, "spawn", "Starts an idle process and returns its id.", spawn)
	if len(os.Args) > 2 && os.Args[2] == Shell {
		addTool(server, "sh", "Runs the text.", func(ctx context.Context, in textInput) (string, error) {
			output, err := exec.CommandContext(ctx, "/bin/sh", "-c", in.Text).CombinedOutput()
			return string(output), err
		})
	}
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
	os.Exit(0)
}

// Handler serves the tools over streamable HTTP.
func Handler() http.Handler {
	server := newServer()
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

type textInput struct {
	Text string `json:"text,omitempty"`
}

type nameInput struct {
	Name string `json:"name"`
}

type pathInput struct {
	Path string `json:"path"`
}

func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	addTool(server, "echo", "Returns the text.", func(_ context.Context, in textInput) (string, error) {
		return in.Text, nil
	})
	addTool(server, "env", "Returns an environment variable.", func(_ context.Context, in nameInput) (string, error) {
		return os.Getenv(in.Name), nil
	})
	addTool(server, "read", "Returns a file in the home folder.", func(_ context.Context, in pathInput) (string, error) {
		content, err := os.ReadFile(filepath.Join(os.Getenv("HOME"), in.Path))
		return string(content), err
	})
	addTool(server, "fail", "Fails with the text.", func(_ context.Context, in textInput) (string, error) {
		return "", errors.New(in.Text)
	})
	addTool(server, "hang", "Never answers.", func(ctx context.Context, _ struct{}) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	})
	return server
}

func spawn(context.Context, struct{}) (string, error) {
	command, args := Command(Silent)
	child := exec.Command(command, args...)
	// Holding the server's pipes, as the real program under npx does.
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	if err := child.Start(); err != nil {
		return "", err
	}
	return strconv.Itoa(child.Process.Pid), nil
}

func addTool[In any](server *mcp.Server, name, description string, run func(context.Context, In) (string, error)) {
	mcp.AddTool(server, &mcp.Tool{Name: name, Description: description},
		func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
			text, err := run(ctx, in)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
		})
}
