//go:build unix

package runner_test

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/runner/mcpsetup"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/mcpserver"
)

func (s *scene) addStrictServer(server mcpserver.Strict) {
	command, args := server.Command()
	Must(mcpsetup.Add(s.Source, mcpsetup.Typed{
		Name: "m", Words: append([]string{command}, args...), Variables: []mcpsetup.Variable{{Name: "K", Secret: "token"}},
		Confinement: mcpsetup.Confinement{Sandbox: "off"},
	}))
}

func TestAnAddedServerRunsUnaskedAndItsNewToolsComeWithTheNextTurn(t *testing.T) {
	s := newScene(t)
	s.addStrictServer(mcpserver.Strict{Version: "2024-11-05", Banner: "Server listening on stdio\n"})
	s.refused("mcp_m_grown", `{}`, "no tool of that name")
	first := s.works("mcp_m_pid", `{}`)
	s.works("mcp_m_grow", `{}`)
	if s.works("mcp_m_grown", `{}`); s.works("mcp_m_pid", `{}`) != first || len(s.questions) > 0 {
		t.Error("it was started again, or asked about")
	}
	s.Rest()
	logged := Query(t, s.path, `SELECT message FROM adf_logs WHERE event = 'mcp_output'`)
	if !strings.Contains(logged, "Server listening on stdio") {
		t.Errorf("the log has %q", logged)
	}
}

// The changes reach the runner only through the file, as another process's would.
func TestWithdrawingAServerEndsItsProcessWhileTheAgentIsIdle(t *testing.T) {
	for name, withdraw := range map[string]func(*scene, *agent.Agent) error{
		"approval": func(_ *scene, a *agent.Agent) error { return a.Withdraw(a.Permissions().Grants[0]) },
		"secret":   func(_ *scene, a *agent.Agent) error { return a.DeleteSecret("token") },
		"mode":     func(_ *scene, a *agent.Agent) error { return a.SetMode("read_only") },
		"entry": func(s *scene, _ *agent.Agent) error {
			_, err := mcpsetup.Remove(s.Source, "m", false)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			s.addStrictServer(mcpserver.Strict{Version: "2025-06-18"})
			process := Must(strconv.Atoi(s.works("mcp_m_pid", `{}`)))
			OK(t, syscall.Kill(process, 0))
			OK(t, withdraw(s, s.agent()))
			for deadline := time.Now().Add(time.Minute); syscall.Kill(process, 0) == nil; time.Sleep(20 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal("the program still runs")
				}
			}
		})
	}
}

func TestATestStartsNoUnapprovedProgram(t *testing.T) {
	s := newScene(t, "mcp.servers", `[{"name":"m","command":"c"}]`)
	_, err := s.TestServer(t.Context(), "m")
	Fails(t, err, fault.Usage, "not approved")
}
