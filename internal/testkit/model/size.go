package model

import (
	"fmt"
	"net/http"
	"slices"
)

func (r *Request) countTokens() int {
	const perImage = 4 * 1400
	size, messages := len(r.System), slices.Clone(r.Messages)
	for i := range messages {
		size, messages[i].Images = size+perImage*len(messages[i].Images), nil
	}
	size += len(fmt.Sprint(messages))
	if tools := r.JSON.Get("tools"); tools != nil {
		size += len(tools.JSON())
	}
	return size / 4
}

func (s *Server) judgeOutput(r *Request) *refusal {
	most := s.limits.output
	for _, name := range []string{"max_tokens", "max_completion_tokens", "max_output_tokens"} {
		switch asked := int(r.JSON.Get(name).Float()); {
		case most == 0 || asked <= most:
		case s.Maker == AsAnthropic:
			return badRequest("max_tokens: %d > %d, which is the maximum allowed number of output tokens for %s", asked, most, r.Model)
		case s.Maker == AsDeepSeek:
			return badRequest("Invalid max_tokens value, the valid range of max_tokens is [1, %d]", most)
		default:
			return badRequest("%s is too large: %d. This model supports at most %d completion tokens, whereas you provided %[2]d.", name,
				asked, most)
		}
	}
	return nil
}

func (s *Server) judgeSize(r *Request) *refusal {
	window := s.limits.window
	r.Tokens = r.countTokens()
	if s.Maker == AsOllama && window > 0 {
		for trimmed := *r; r.Tokens > window && len(trimmed.Messages) > 1; r.Tokens = trimmed.countTokens() {
			trimmed.Messages = trimmed.Messages[1:]
		}
	}
	if window == 0 || r.Tokens <= window {
		return nil
	}
	switch s.Maker {
	case AsAnthropic:
		return badRequest("prompt is too long: %d tokens > %d maximum", r.Tokens, window)
	case AsOpenAI, AsAzure:
		return badRequest("Your input exceeds the context window of this model. Please adjust your input and try again.").
			coded("context_length_exceeded", "input")
	case AsGemini:
		return badRequest("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", r.Tokens, window)
	case AsKimi:
		return badRequest("Invalid request: Your request exceeded model token limit: %d (requested: %d)", window, r.Tokens)
	case AsCerebras:
		return badRequest("Please reduce the length of the messages or completion. Current length is %d while limit is %d", r.Tokens,
			window).
			coded("context_length_exceeded", "messages")
	case AsMistral:
		return badRequest("Prompt contains %d tokens and 0 draft tokens, too large for model with %d maximum context length", r.Tokens,
			window)
	case AsOllama:
		return badRequest("the prompt is longer than the context length currently available to the model")
	case AsLlamaCpp:
		if r.Tokens < window+window/10 { // it fits at first, and runs out while answering
			return badRequest("Context size has been exceeded.").as(http.StatusInternalServerError).coded("server_error", "")
		}
		return badRequest("the request exceeds the available context size, try increasing it").coded("exceed_context_size_error", "")
	case AsLMStudio:
		return badRequest("The number of tokens to keep from the initial prompt is greater than the context length.").as(http.StatusOK)
	}
	output := int(r.JSON.Get("max_tokens").Float())
	return badRequest("This model's maximum context length is %d tokens. "+
		"However, you requested %d tokens (%d in the messages, %d in the completion).",
		window, r.Tokens+output, r.Tokens, output)
}
