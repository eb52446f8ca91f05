// Package manual runs the commands that a page of the manual shows, on real terminals, and compares what they print.
// CONTRIBUTING.md says how such a page is written.
package manual

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// notTested begins a block of commands that cannot run here. Its reason follows.
	notTested = "# Not tested: "
	// keepsRunning ends a command that is left running in a terminal of its own.
	keepsRunning = "# keeps running"
)

type kind int

const (
	shown      kind = iota // a command, and what it prints
	hidden                 // a script that must only succeed
	savedFile              // a block that the reader saves as a file
	modelTurns             // what the model answers next, one turn a line
)

// step is one thing to do for a page. line is the number, from 0, of the line that follows its text.
type step struct {
	kind           kind
	line           int
	computer, path string
	text           string
	prints         []string
}

var (
	commandLine  = regexp.MustCompile(`^([a-z]*)\$ (.*)`)
	commentStart = regexp.MustCompile(`^<!-- (setup|model)(?: on ([a-z]+))?:`)
	fileName     = regexp.MustCompile(` file=(?:([a-z]+):)?(\S+)`)
	usesKeyward  = regexp.MustCompile(`(?m)^([^#\n]*[\s(])?keyward [a-z]`)
)

// parse finds a page's steps. A block that runs keyward must be among them, or say why not.
func parse(lines []string) (steps []step, err error) {
	for at := 0; at < len(lines); at++ {
		first := lines[at]
		if comment := commentStart.FindStringSubmatch(first); comment != nil {
			length := slices.IndexFunc(lines[at:], func(line string) bool { return strings.HasSuffix(line, "-->") })
			if length < 0 {
				return nil, fmt.Errorf("line %d: the comment has no end", at+1)
			}
			text := strings.TrimSuffix(strings.Join(lines[at:at+length+1], "\n")[len(comment[0]):], "-->")
			at += length
			kinds := map[string]kind{"setup": hidden, "model": modelTurns}
			steps = append(steps, step{kind: kinds[comment[1]], line: at + 1, computer: comment[2], text: strings.TrimSpace(text)})
		} else if strings.HasPrefix(first, "```") {
			length := slices.Index(lines[at+1:], "```")
			if length < 0 {
				return nil, fmt.Errorf("line %d: the block has no end", at+1)
			}
			found, err := parseBlock(first, lines[at+1:at+1+length], at+1)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", at+1, err)
			}
			steps, at = append(steps, found...), at+1+length
		}
	}
	return steps, nil
}

func parseBlock(fence string, body []string, start int) (steps []step, err error) {
	text := strings.Join(body, "\n") + "\n"
	switch file := fileName.FindStringSubmatch(fence); {
	case file != nil:
		return []step{{kind: savedFile, line: start, computer: file[1], path: file[2], text: text}}, nil
	case strings.HasPrefix(text, notTested):
		return nil, nil
	case (fence == "```sh" || fence == "```") && usesKeyward.MatchString(text):
		return nil, fmt.Errorf("make this a console block, or begin it with %q and the reason", notTested)
	case fence != "```console":
		return nil, nil
	}
	for at := 0; at < len(body); at++ {
		command := commandLine.FindStringSubmatch(body[at])
		if command == nil && steps == nil {
			return nil, fmt.Errorf("a console block begins with %q and a command", "$ ")
		}
		if command == nil {
			last := &steps[len(steps)-1]
			last.prints = append(last.prints, body[at])
			continue
		}
		for strings.HasSuffix(command[2], `\`) && at+1 < len(body) {
			at++
			command[2] += "\n" + body[at]
		}
		steps = append(steps, step{line: start + at + 1, computer: command[1], text: command[2]})
	}
	return steps, nil
}
