package mcpclient

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type unheard struct{ io.Writer }

func (unheard) Close() error { return nil }

// Nothing that a server prints ends the connection or hides its next message, and what is no message is in the log.
func FuzzServerOutput(f *testing.F) {
	const next = `{"jsonrpc":"2.0","method":"the/last"}`
	f.Add("Server listening on stdio\r\n\n" + `{"jsonrpc":"2.0","id":1,"result":{}}` + " \r")
	f.Add(`Ready> {"jsonrpc":"2.0","id":"a","method":"ping"}` + "\n" + `{"level":"info"}` + "\n[" + next + "]\n" + next + next)
	f.Add(`{"jsonrpc":"2.0","id":2,"error":{"code":-1,"message":"no"}}`)
	f.Fuzz(func(t *testing.T, printed string) {
		var messages, log bytes.Buffer
		printed += "\n" + next
		if err := sift(strings.NewReader(printed), &messages, &log); err != nil {
			t.Fatal(err)
		}
		visible := func(text string) int { return len(strings.Join(strings.Fields(text), "")) }
		if visible(messages.String())+visible(log.String()) != visible(printed) {
			t.Fatalf("it passes %q and logs %q", &messages, &log)
		}
		passed := messages.String()
		connection, err := (&mcp.IOTransport{Reader: io.NopCloser(&messages), Writer: unheard{io.Discard}}).Connect(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer connection.Close()
		var last jsonrpc.Message
		for range strings.Count(passed, "\n") {
			if last, err = connection.Read(t.Context()); err != nil {
				t.Fatalf("%q ends the connection: %v", passed, err)
			}
		}
		_, err = connection.Read(t.Context())
		if request, _ := last.(*jsonrpc.Request); request == nil || request.Method != "the/last" || !errors.Is(err, io.EOF) {
			t.Errorf("%q ends with %+v and %v", passed, last, err)
		}
	})
}
