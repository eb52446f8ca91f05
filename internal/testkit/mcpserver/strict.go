package mcpserver

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
)

// Modern is the first version of the protocol without initialize and sessions.
const Modern = "2026-07-28"

// Versions are all of the protocol's, oldest first.
func Versions() []string {
	return []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", Modern}
}

// Habit is what a server from before Modern does when it is probed.
type Habit string

// The habits.
const (
	NoSuchMethod Habit = ""
	BadParams    Habit = "bad params"
	Silence      Habit = "silence"
	Exit         Habit = "exit"
)

// Strict is a server that speaks one version, without the SDK, and refuses all that the specification lets it.
// Its tools are echo {text}, pid, args, and grow, which adds the tool grown.
type Strict struct {
	Version string
	Probed  Habit
	// Banner is written to stdout, as it is, before each answer.
	Banner string
	// OAuth asks for a token, and PathOnly says where to get one only at the well-known address.
	OAuth, PathOnly bool
}

const strictArgument = "strict"

// Command runs the test binary as this server. Its TestMain must call ServeIfAsked.
func (s Strict) Command(extra ...string) (command string, args []string) {
	return Command(append([]string{strictArgument, s.Version, "probed-" + string(s.Probed), "banner-" + s.Banner}, extra...)...)
}

type request struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name      string    `json:"name"`
		Arguments textInput `json:"arguments"`
		Meta      struct {
			Version string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	} `json:"params"`
}

type object = map[string]any

// speaker is the protocol, apart from its transport.
type speaker struct {
	Strict
	mu       sync.Mutex
	grown    bool
	refusals []string
}

func (s *speaker) refused(reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals = append(s.refusals, reason)
}

// Refusals lists the error codes and HTTP statuses that it has refused with, each once.
func (s *speaker) Refusals() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(s.refusals))), " ")
}

func (s *speaker) refuse(r request, code int, message string) object {
	s.refused(fmt.Sprint(code))
	failure := object{"code": code, "message": message}
	if code == -32022 {
		failure["data"] = object{"supported": []string{s.Version}, "requested": r.Params.Meta.Version}
	}
	return object{"jsonrpc": "2.0", "id": r.ID, "error": failure}
}

// answer is nil for a notification, and for silence.
func (s *speaker) answer(r request) object {
	result := func(members object) object {
		if s.Version == Modern {
			members["resultType"] = "complete"
		}
		return object{"jsonrpc": "2.0", "id": r.ID, "result": members}
	}
	capabilities := object{"tools": object{}}
	switch probed := r.Method == "server/discover"; {
	case r.ID == nil:
		return nil
	case s.Version == Modern && r.Params.Meta.Version != Modern:
		return s.refuse(r, -32022, "Unsupported protocol version")
	case s.Version == Modern && probed:
		return result(object{"supportedVersions": []string{Modern}, "capabilities": capabilities})
	case probed && (s.Probed == Silence || s.Probed == Exit):
		s.refused(string(s.Probed))
		return nil
	case probed && s.Probed == BadParams:
		return s.refuse(r, -32602, "Invalid request parameters")
	case r.Method == "initialize":
		return result(object{"protocolVersion": s.Version, "capabilities": capabilities,
			"serverInfo": object{"name": "strict", "version": "1"}})
	case r.Method == "tools/list":
		return result(object{"tools": s.tools()})
	case r.Method == "tools/call":
		return result(object{"content": []object{{"type": "text", "text": s.call(r)}}})
	default:
		return s.refuse(r, -32601, "Method not found")
	}
}

func (s *speaker) tools() (tools []object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range []string{"echo", "pid", "args", "grow", "grown"} {
		if name != "grown" || s.grown {
			tools = append(tools,
				object{"name": name, "inputSchema": object{"type": "object", "properties": object{"text": object{"type": "string"}}}})
		}
	}
	return tools
}

func (s *speaker) call(r request) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grown = s.grown || r.Params.Name == "grow"
	return cmp.Or(map[string]string{"pid": fmt.Sprint(os.Getpid()), "args": os.Args[len(os.Args)-1]}[r.Params.Name],
		r.Params.Arguments.Text, "done")
}

func serveStrictly(args []string) {
	s := &speaker{Strict: Strict{Version: args[0], Probed: Habit(strings.TrimPrefix(args[1], "probed-"))}}
	banner, stuck := strings.TrimPrefix(args[2], "banner-"), false
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var r request
		if json.Unmarshal(lines.Bytes(), &r) != nil || (r.Method == "server/discover" && s.Probed == Exit) {
			os.Exit(1)
		}
		// Like the servers that it stands for, it never recovers from a probe that it is silent at.
		stuck = stuck || (r.Method == "server/discover" && s.Probed == Silence)
		if answer := s.answer(r); answer != nil && !stuck {
			fmt.Print(banner)
			_ = json.NewEncoder(os.Stdout).Encode(answer)
		}
	}
	os.Exit(0)
}
