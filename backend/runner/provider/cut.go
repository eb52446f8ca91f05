package provider

import (
	"fmt"
	"strings"
)

// smallestContext is the least that a local server is set up with.
const smallestContext = 2048

// leastInput errs low: a word takes a token or more, and ordinary text has about four bytes to one.
func (c *call) leastInput() int {
	words, size := 0, 0
	add := func(texts ...string) {
		for _, text := range texts {
			for word := range strings.FieldsSeq(text) {
				words, size = words+1, size+len(word)
			}
		}
	}
	add(c.request.System)
	for _, message := range mend(c.ownHistory(), false) {
		for _, block := range message.Blocks {
			add(block.Text, block.Content, string(block.Input))
		}
	}
	for _, tool := range c.tools {
		add(tool.name, tool.description, tool.schema.Get("properties").JSON())
	}
	return max(words, size/8)
}

// mayOverflowSilently reports whether an answer of nothing at all is best explained by the prompt's size.
func (c *call) mayOverflowSilently() bool {
	return c.entry.Type == OpenAICompatible && c.leastInput() > smallestContext
}

// warnIfCut compares what the server says that it read with what it was sent. Ollama drops the oldest messages, and gives no other sign.
func (c *call) warnIfCut(usage Usage) {
	// A server that counts only what was not in its cache would seem to have read next to nothing.
	const leastBelieved = 256
	if c.entry.BaseURL == "" || c.entry.Type == OpenRouter || usage.Input < leastBelieved {
		return
	}
	if sent := c.leastInput(); sent > smallestContext && usage.Input < sent*9/10 {
		c.notify(fmt.Sprintf("The provider %s read only %d tokens of the %d or more that it was sent, so the model missed part of the "+
			"conversation. Give it a larger context: for Ollama, set OLLAMA_CONTEXT_LENGTH.", c.entry.label(), usage.Input, sent))
	}
}
