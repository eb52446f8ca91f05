package model

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"keyward/backend/jsonv"
)

// Format is a wire format.
type Format string

// The formats. OpenAI is chat completions.
const (
	Anthropic Format = "anthropic"
	OpenAI    Format = "openai"
	Responses Format = "responses"
)

// Request is what a client sent, decoded to one shape for all formats.
type Request struct {
	// Index counts requests from 0, and Step those that came as far as the script.
	Index, Step int
	Format      Format
	Host        string
	// Path includes the query.
	Path   string
	Header http.Header
	// Key is the bearer token, or a maker's own header for it.
	Key  string
	Body string
	JSON *jsonv.Value

	Model    string
	System   string
	Messages []Message
	Tools    []string

	// Tokens is the size of the prompt, and Thoughts how many pieces of its own reasoning came back, as a strict server counts them.
	Tokens, Thoughts int
}

// Message is a turn of the user or the assistant. Tool results belong to the user.
type Message struct {
	Role    string
	Text    string
	Calls   []Call
	Results []Result
	// Images are the bytes of those in its results, and of its own.
	Images [][]byte
}

// Result is what a tool returned. OpenAI's format has no IsError.
type Result struct {
	CallID  string
	Content string
	IsError bool
}

// Last is the newest message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// Contains reports whether text is anywhere in the address, the headers or the body.
func (r Request) Contains(text string) bool {
	return strings.Contains(fmt.Sprint(r.Host, r.Path, r.Header, r.Body), text)
}

var errNoRoute = errors.New("no such route")

func keyOf(r *http.Request) string {
	return cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.Header.Get("X-Api-Key"), r.Header.Get("Api-Key"))
}

func decode(r *http.Request, oddIDs bool) (Request, error) {
	body, err := io.ReadAll(r.Body)
	request := Request{
		Host: r.Host, Path: r.URL.RequestURI(), Header: r.Header, Body: string(body),
		Key: keyOf(r),
	}
	if err != nil {
		return request, err
	}
	if request.JSON, err = jsonv.Parse(request.Body); err != nil {
		return request, err
	}
	request.Model = request.JSON.Get("model").Str()
	for _, tool := range request.JSON.Get("tools").Items() {
		request.Tools = append(request.Tools, cmp.Or(tool.Get("function"), tool).Get("name").Str())
	}
	switch {
	case strings.HasSuffix(r.URL.Path, "/v1/messages"):
		request.Format = Anthropic
		err = request.readAnthropic()
	case strings.HasSuffix(r.URL.Path, "/chat/completions"):
		request.Format = OpenAI
		err = request.readOpenAI()
	case strings.HasSuffix(r.URL.Path, "/responses"):
		request.Format = Responses
		err = request.readResponses()
	default:
		err = errNoRoute
	}
	if err == nil {
		err = request.check(oddIDs)
	}
	return request, err
}

// textOf reads content, which is a string or a list of parts.
func textOf(content *jsonv.Value) string {
	var texts []string
	for _, part := range content.Items() {
		if strings.HasSuffix(part.Get("type").Str(), "text") {
			texts = append(texts, part.Get("text").Str())
		}
	}
	return content.Str() + strings.Join(texts, "\n\n")
}

// imagesOf reads the parts that are images as this format has them.
func (r *Request) imagesOf(content *jsonv.Value) (images [][]byte) {
	for _, part := range content.Items() {
		var encoded string
		switch kind := part.Get("type").Str(); {
		case r.Format == Anthropic && kind == "tool_result":
			images = append(images, r.imagesOf(part.Get("content"))...)
		case r.Format == Anthropic && kind == "image":
			encoded = part.Get("source", "data").Str()
		case r.Format == OpenAI && kind == "image_url":
			_, encoded, _ = strings.Cut(part.Get("image_url", "url").Str(), ";base64,")
		case r.Format == Responses && kind == "input_image":
			_, encoded, _ = strings.Cut(part.Get("image_url").Str(), ";base64,")
		}
		if data, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(data) > 0 {
			images = append(images, data)
		}
	}
	return images
}

func (r *Request) readAnthropic() error {
	if r.Header.Get("Anthropic-Version") == "" || !r.JSON.Get("max_tokens").Truthy() {
		return errors.New("anthropic-version and max_tokens are required")
	}
	r.System = textOf(r.JSON.Get("system"))
	for _, sent := range r.JSON.Get("messages").Items() {
		content := sent.Get("content")
		if content.Str() == "" && len(content.Items()) == 0 {
			return errors.New("a message has no content")
		}
		message := Message{Role: sent.Get("role").Str(), Text: textOf(content), Images: r.imagesOf(content)}
		for i, block := range content.Items() {
			switch kind := block.Get("type").Str(); {
			case kind == "tool_use" && block.Get("input").Kind() == jsonv.Object:
				message.Calls = append(message.Calls, Call{block.Get("id").Str(), block.Get("name").Str(), block.Get("input").JSON()})
			case kind == "tool_result" && i == len(message.Results):
				message.Results = append(message.Results,
					Result{block.Get("tool_use_id").Str(), textOf(block.Get("content")), block.Get("is_error").Truthy()})
			case kind == "text" && strings.TrimSpace(block.Get("text").Str()) != "":
			case kind == "thinking" && block.Get("signature").Truthy():
			case kind == "redacted_thinking", kind == "image":
			default:
				return fmt.Errorf("block %d, of type %q, is unknown, incomplete or out of place", i, kind)
			}
		}
		r.Messages = append(r.Messages, message)
	}
	return nil
}

func (r *Request) readOpenAI() error {
	afterTool := false
	for _, sent := range r.JSON.Get("messages").Items() {
		role, text := sent.Get("role").Str(), textOf(sent.Get("content"))
		switch {
		case role == "system":
			r.System = text
		case role == "tool":
			if !afterTool {
				r.Messages = append(r.Messages, Message{Role: "user"})
			}
			last := &r.Messages[len(r.Messages)-1]
			last.Results = append(last.Results, Result{CallID: sent.Get("tool_call_id").Str(), Content: text})
		case role == "user" && afterTool:
			last := &r.Messages[len(r.Messages)-1]
			last.Text, last.Images = text, r.imagesOf(sent.Get("content"))
		case !sent.Get("content").Truthy() && !sent.Get("tool_calls").Truthy():
			return errors.New("a message has no content")
		default:
			message := Message{Role: role, Text: text, Images: r.imagesOf(sent.Get("content"))}
			for _, call := range sent.Get("tool_calls").Items() {
				message.Calls = append(message.Calls,
					Call{call.Get("id").Str(), call.Get("function", "name").Str(), call.Get("function", "arguments").Str()})
			}
			r.Messages = append(r.Messages, message)
		}
		afterTool = role == "tool"
	}
	return nil
}

// readResponses joins the items of one speaker into a message.
func (r *Request) readResponses() error {
	r.System = r.JSON.Get("instructions").Str()
	of := func(role string) *Message {
		if len(r.Messages) == 0 || r.Last().Role != role {
			r.Messages = append(r.Messages, Message{Role: role})
		}
		return &r.Messages[len(r.Messages)-1]
	}
	if words := r.JSON.Get("input").Str(); words != "" {
		of("user").Text = words
	}
	for i, item := range r.JSON.Get("input").Items() {
		switch kind, id := cmp.Or(item.Get("type").Str(), "message"), item.Get("call_id").Str(); {
		case kind == "message" && item.Get("content").Truthy():
			message := of(item.Get("role").Str())
			message.Text = strings.TrimPrefix(message.Text+"\n\n"+textOf(item.Get("content")), "\n\n")
			message.Images = append(message.Images, r.imagesOf(item.Get("content"))...)
		case kind == "function_call":
			message := of("assistant")
			message.Calls = append(message.Calls, Call{id, item.Get("name").Str(), item.Get("arguments").Str()})
		case kind == "function_call_output" && item.Get("output") != nil:
			message := of("user")
			message.Results = append(message.Results, Result{CallID: id, Content: textOf(item.Get("output"))})
			message.Images = append(message.Images, r.imagesOf(item.Get("output"))...)
		case kind != "reasoning" || item.Get("summary").Kind() != jsonv.Array:
			return fmt.Errorf("item %d, of type %q, is unknown or incomplete", i, kind)
		}
	}
	return nil
}

// unanswered is the id of a call without a result.
type unanswered string

func (u unanswered) Error() string { return "the tool call " + string(u) + " has no result" }

// check applies the rules of the strictest providers to the conversation.
func (r *Request) check(oddIDs bool) error {
	if r.Model == "" {
		return errors.New("a model is required")
	}
	// Anthropic goes on with a turn that it paused.
	if len(r.Messages) == 0 || (len(r.Messages)%2 == 0 && r.Format != Anthropic && len(r.Last().Calls) == 0) {
		return errors.New("the conversation must begin and end with the user")
	}
	plain := regexp.MustCompile(`^[\w-]{1,64}$`)
	for _, tool := range r.Tools {
		if !plain.MatchString(tool) {
			return fmt.Errorf("the tool name %q is not allowed", tool)
		}
	}
	used, open := map[string]bool{}, map[string]bool{}
	for i, message := range r.Messages {
		if message.Role != []string{"user", "assistant"}[i%2] {
			return fmt.Errorf("message %d: roles must alternate", i)
		}
		for _, result := range message.Results {
			if !open[result.CallID] {
				return fmt.Errorf("message %d: a tool result answers no call", i)
			}
			delete(open, result.CallID)
		}
		for id := range open {
			return unanswered(id)
		}
		for _, call := range message.Calls {
			if used[call.ID] || (!oddIDs && !plain.MatchString(call.ID)) || !plain.MatchString(call.Name) || message.Role == "user" {
				return fmt.Errorf("message %d: a tool call is repeated, misnamed or out of place", i)
			}
			used[call.ID], open[call.ID] = true, true
		}
	}
	for id := range open {
		return unanswered(id)
	}
	return nil
}
