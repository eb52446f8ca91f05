package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
)

type object = map[string]any

type response struct {
	w       http.ResponseWriter
	request Request
	server  *Server
}

// A writer gives a turn in one format: whole, or as a stream's content and its end.
type writer interface {
	whole(Turn) object
	content(Turn)
	end(Turn)
}

func (r response) send(turn Turn) {
	// Clients that obey this retry without making the test wait.
	r.w.Header().Set("Retry-After", "0")
	maps.Copy(r.w.Header(), turn.Header)
	if turn.Status != 0 {
		body, _ := json.Marshal(r.failure(cmp.Or(turn.Error, "Could not serve the key "+r.request.Key)))
		r.w.Header().Set("Content-Type", "application/json")
		r.w.WriteHeader(turn.Status)
		fmt.Fprint(r.w, cmp.Or(turn.Body, string(body)))
		return
	}
	turn.InputTokens, turn.OutputTokens = cmp.Or(turn.InputTokens, r.request.Tokens, 10), cmp.Or(turn.OutputTokens, 5)
	turn.Calls = slices.Clone(turn.Calls)
	for i := range turn.Calls {
		turn.Calls[i].ID = cmp.Or(turn.Calls[i].ID, fmt.Sprintf("call_%d_%d", r.request.Index, i))
	}
	if r.server.strict() {
		turn.Thinking = cmp.Or(turn.Thinking, fmt.Sprintf("Thinking about step %d.", r.request.Step))
	}
	out := map[Format]writer{Anthropic: anthropicWriter{r}, OpenAI: chatWriter{r}, Responses: responsesWriter{r}}[r.request.Format]
	if turn.Whole || !r.request.JSON.Get("stream").Truthy() {
		writeJSON(r.w, http.StatusOK, out.whole(turn))
		return
	}
	r.w.Header().Set("Content-Type", "text/event-stream")
	out.content(turn)
	switch {
	case turn.Error != "" && r.request.Format == Responses:
		r.event(object{"type": "response.failed", "response": r.failure(turn.Error)})
	case turn.Error != "":
		r.event(r.failure(turn.Error))
	case !turn.Stall && !turn.BreakOff && !turn.Unfinished:
		out.end(turn)
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (r response) failure(message string) object {
	failure := object{"error": object{"type": "api_error", "message": message}}
	if r.request.Format == Anthropic {
		failure["type"] = "error"
	}
	return failure
}

func (r response) event(data object) {
	if name, named := data["type"]; named {
		fmt.Fprintf(r.w, "event: %s\n", name)
	}
	encoded, _ := json.Marshal(data)
	fmt.Fprintf(r.w, "data: %s\n\n", encoded)
	r.w.(http.Flusher).Flush()
}

// pieces cuts text up, so that a client has to join it again.
func pieces(text string) []string {
	runes := []rune(text)
	var all []string
	for piece := range slices.Chunk(runes, max(8, len(runes)/50)) {
		all = append(all, string(piece))
	}
	return all
}

func stopReason(turn Turn, done, calling, truncated string) string {
	switch {
	case turn.Stop != "":
		return turn.Stop
	case turn.Truncated:
		return truncated
	case len(turn.Calls) > 0:
		return calling
	}
	return done
}
