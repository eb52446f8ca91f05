//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"keyward/backend/agent"
	"keyward/backend/deploy"
	"keyward/backend/secret"
	. "keyward/internal/bench/floor"
)

// benchPush goes to a path, since the time that ssh takes to log in would flatter the ratio.
func benchPush(w *workshop) {
	program, small, large := w.build("./cmd/keyward"), w.newAgent().Path(), w.largeAgent()
	Check(os.Mkdir(w.path("server"), 0o700))
	round, mostSent := 0, int64(0)
	pushing := func(path string) task {
		there := filepath.Join(w.path("server"), filepath.Base(path))
		Check(w.command(program, "push", path, there).Run())
		syscall.Sync()
		return func() func() {
			round++
			Check(Must(agent.Open(w.me(), path, secret.Text{})).SetConfig("instructions", fmt.Sprintf(`"Round %d."`, round)))
			return func() {
				var result deploy.Result
				Check(json.Unmarshal(Must(w.command(program, "push", path, there, "--json").Output()), &result))
				require(result.Written, "push the instruction")
				mostSent = max(mostSent, result.Sent)
			}
		}
	}
	beside := fmt.Sprintf("for %d kB", Must(os.Stat(small)).Size()/1000)
	compare("Push a changed instruction to a 1 GiB agent", 51, pushing(large), pushing(small), beside, 1.5)
	const limit = 1 << 20
	report("What that sends", fmt.Sprintf("%d KiB", mostSent>>10), "1 MiB", float64(mostSent)/limit, "under 1x", mostSent < limit)
}
