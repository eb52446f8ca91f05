//go:build linux

package main

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"strconv"
	"strings"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fleet"
	"keyward/backend/secret"
	. "keyward/internal/bench/floor"
)

func (w *workshop) reading(path string) task {
	return just(func() {
		value := Must(Must(agent.Open(w.me(), path, secret.Text{})).Reveal(secretName))
		require(value.Reveal() == secretValue, "read the secret")
	})
}

func benchOpen(w *workshop) {
	path := w.newAgent().Path()
	compare("Open, unlock, read one secret", 2000, w.reading(path), just(func() { ReadSecret(path, secretName, w.key) }), "floor", 2)
}

func benchCold(w *workshop) {
	path := w.newAgent().Path()
	Check(os.WriteFile(w.path("key"), w.key.Bytes(), 0o600))
	keyward := []string{w.build("keyward/cmd/keyward"), "secret", "get", path, secretName}
	bare := []string{w.build("keyward/internal/bench/floor/cold"), path, secretName, w.path("key")}
	running := func(call []string) task {
		return just(func() {
			require(string(Must(w.command(call[0], call[1:]...).Output())) == secretValue, "print the secret")
		})
	}
	compare("The same from a cold process", 300, running(keyward), running(bare), "floor", 2.3)
	linked := append([]string{w.build("keyward/internal/bench/floor/linked")}, bare[1:]...)
	times := medians(300, running(linked), running(bare))
	reportUntargeted("The floor itself, with Keyward's libraries", times[0], times[1], "floor")

	// A child's own count starts from this process's size, so a small program in between does the counting.
	megabytes := func(call []string) float64 {
		Check(w.command("time", append([]string{"-f", "%M", "-o", w.path("peak")}, call...)...).Run())
		return Must(strconv.ParseFloat(strings.TrimSpace(string(Must(os.ReadFile(w.path("peak"))))), 64)) * 1024 / 1e6
	}
	ours, floor := megabytes(keyward), megabytes(bare)
	report("The cold process's peak memory", fmt.Sprintf("%.0f MB", ours), fmt.Sprintf("%.0f MB floor", floor),
		ours/floor, "25 MB", ours <= 25)
}

func benchWrites(w *workshop) {
	sender := newWorkshop()
	defer func() { Check(os.RemoveAll(sender.folder)) }()
	shared := Must(sender.newAgent().Share(w.path("shared.adf"), agent.ShareOptions{To: new(Must(w.me().Contact()))}))
	claiming := func() func() {
		path := w.copyOf(shared)
		token := Must(claim.Inspect(w.me(), path, secret.Text{})).Token
		return func() { Must(claim.Claim(w.me(), path, claim.Options{Token: token})) }
	}
	committing := func() func() {
		path := w.copyOf(shared)
		return func() { Commit(path, w.key.PublicKey()) }
	}
	times := medians(200, claiming, just(func() { Must(agent.Create(w.me(), w.nextFile(), "")) }), committing)
	reportTimes("Claim, scrub included", times[0], times[2], "floor", 4)
	reportTimes("Create an agent", times[1], times[2], "floor", 4)
}

func (w *workshop) sweeps(agents int) (first, unchanged task) {
	all := w.newFleet(agents)
	sweep := func() {
		listed := Must(all.Sweep(context.Background())).Agents
		require(len(listed) == agents && listed[0].Status == fleet.Protected, "list every agent")
	}
	sweep()
	return func() func() {
		Check(os.Remove(w.home.Path("index.json")))
		return sweep
	}, just(sweep)
}

func benchSweep(w *workshop) {
	first, unchanged := w.sweeps(1000)
	over := func(visit func(path string)) task { return just(func() { Each(w.path("agents"), visit) }) }
	compare("Sweep 1,000 agents, first time", 9, first, over(func(path string) { ReadSecret(path, secretName, w.key) }), "floor", 1.5)
	compare("The same, nothing changed", 101, unchanged, over(func(path string) { Must(os.Stat(path)) }), "floor", 15)

	twins := newWorkshop()
	defer func() { Check(os.RemoveAll(twins.folder)) }()
	original := twins.newAgent().Path()
	for range 999 {
		twins.copyOf(original)
	}
	all := twins.newFleet(0)
	copies := just(func() { require(len(Must(all.Sweep(context.Background())).Agents) == 1000, "list every copy") })
	compare("The same, for 1,000 copies of one agent", 101, copies, unchanged, "for different ones", 1.5)
}

func benchManyAgents(w *workshop) {
	few := newWorkshop()
	defer func() { Check(os.RemoveAll(few.folder)) }()
	firstOfMany, unchangedMany := w.sweeps(10_000)
	firstOfFew, unchangedFew := few.sweeps(1000)
	compare("Sweep 10,000 agents, first time", 3, firstOfMany, firstOfFew, "for 1,000", 12)
	compare("The same, nothing changed", 21, unchangedMany, unchangedFew, "for 1,000", 12)
}

// largeAgent has 1 GiB, half of it turns and half files.
func (w *workshop) largeAgent() string {
	large := w.newAgent().Path()
	db := Must(sql.Open("sqlite", large))
	Must(db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
		INSERT INTO adf_loop (role, content_json, created_at) SELECT 'user', hex(zeroblob(2700)), i FROM n;
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 110)
		INSERT INTO adf_files SELECT 'video-' || i, zeroblob(5 << 20), NULL, 5 << 20, 'none', 0, '', '' FROM n`))
	Check(db.Close())
	require(Must(os.Stat(large)).Size() >= 1<<30, "make a file of 1 GiB")
	return large
}

func benchLargeFile(w *workshop) {
	small, large := w.newAgent().Path(), w.largeAgent()
	beside := fmt.Sprintf("for %d kB", Must(os.Stat(small)).Size()/1000)
	inspecting := func(path string) task { return just(func() { Must(claim.Inspect(w.me(), path, secret.Text{})) }) }
	compare("Inspect a 1 GiB agent", 500, inspecting(large), inspecting(small), beside, 1.5)
	compare("Read a secret of it", 500, w.reading(large), w.reading(small), beside, 1.5)
}
