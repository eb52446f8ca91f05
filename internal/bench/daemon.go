//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"keyward/backend/adf"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
	"keyward/backend/message"
	. "keyward/internal/bench/floor"
)

// serve runs the real daemon over the workshop's agents.
func (w *workshop) serve() (address string, pid int, stop func()) {
	daemon := w.command(w.build("keyward/cmd/keyward"), "serve", w.path("agents"), "--listen", "127.0.0.1:0", "--control", "127.0.0.1:0")
	log := json.NewDecoder(Must(daemon.StderrPipe()))
	Check(daemon.Start())
	var entry struct{ Listen string }
	for entry.Listen == "" {
		Check(log.Decode(&entry))
	}
	return strings.TrimPrefix(entry.Listen, "http://"), daemon.Process.Pid, func() {
		Check(daemon.Process.Signal(syscall.SIGTERM))
		Check(daemon.Wait())
	}
}

const senders = 16

// signedBodies are made beforehand, since senders and daemon share the cores.
func signedBodies(count int, to identity.DID, key *identity.SigningKey) (bodies []string) {
	draft := message.Draft{To: string(to), Content: jsonv.NewString(strings.Repeat("A short report. ", 8))}
	sender := message.Sender{
		DID: key.DID(), Handle: "sender", ReplyTo: "http://127.0.0.1:7295/agents/sender/inbox",
		CardURL: "http://127.0.0.1:7295/agents/sender/card",
	}
	for range count {
		bodies = append(bodies, Must(message.Protect(message.Compose(draft, sender, adf.RandomID(20), time.Now()), 1, key)).JSON())
	}
	return bodies
}

// deliver has each sender wait for one answer before it sends the next.
func deliver(address string, to identity.DID, bodies []string) {
	var all sync.WaitGroup
	for first := range senders {
		all.Go(func() {
			connection := Must(net.Dial("tcp", address))
			answers := bufio.NewReader(connection)
			for i := first; i < len(bodies); i += senders {
				Must(fmt.Fprintf(connection, "POST /agents/%s/inbox HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\n"+
					"Content-Length: %d\r\n\r\n%s", to, address, len(bodies[i]), bodies[i]))
				answer, err := http.ReadResponse(answers, nil)
				Check(err)
				Must(io.Copy(io.Discard, answer.Body))
				Check(answer.Body.Close())
				require(answer.StatusCode == http.StatusAccepted, "get its message accepted")
			}
			Check(connection.Close())
		})
	}
	all.Wait()
}

func benchMessages(w *workshop) {
	const round, large = 4000, 100_000
	fresh, full, bare, key := w.newAgent(), w.newAgent(), w.newAgent(), identity.NewSigningKey()
	Check(os.Rename(bare.Path(), w.path("floor.adf")))
	address, _, stop := w.serve()
	defer stop()
	for range large / round {
		deliver(address, full.DID(), signedBodies(round, full.DID(), key))
	}
	into := func(to identity.DID) task {
		return func() func() {
			bodies := signedBodies(round, to, key)
			return func() { deliver(address, to, bodies) }
		}
	}
	times := medians(5, into(fresh.DID()), into(full.DID()), func() func() {
		bodies := signedBodies(round, bare.DID(), key)
		return func() { StoreMessages(w.path("floor.adf"), bodies) }
	})
	rate := func(i int) float64 { return round / times[i].Seconds() }
	report("Signed messages into one inbox", fmt.Sprintf("%.0f/s", rate(0)), fmt.Sprintf("%.0f/s floor", rate(2)), rate(0)/rate(2),
		"1.15x or more", rate(0) >= 1.15*rate(2))
	report("The same, past the 100,000th", fmt.Sprintf("%.0f/s", rate(1)), fmt.Sprintf("%.0f/s when new", rate(0)), rate(1)/rate(0),
		"0.8x", rate(1) >= 0.8*rate(0))
}

func residentMiB(pid int) float64 { return statusMiB(pid, "VmRSS") }

func statusMiB(pid int, field string) float64 {
	status := Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))
	return Must(strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)) / 1024
}

func benchIdleDaemon(w *workshop) {
	w.newFleet(10)
	_, pid, stop := w.serve()
	defer stop()
	bare := w.command(w.build("keyward/internal/bench/floor/listener"), w.path("agents/agent-00001.adf"))
	ready := Must(bare.StdoutPipe())
	Check(bare.Start())
	require(bytes.HasPrefix(Must(bufio.NewReader(ready).ReadBytes('\n')), []byte("ready")), "start the bare listener")
	time.Sleep(15 * time.Second)
	ours, floor := residentMiB(pid), residentMiB(bare.Process.Pid)
	own, floorsOwn := statusMiB(pid, "RssAnon"), statusMiB(bare.Process.Pid, "RssAnon")
	Check(bare.Process.Kill())
	report("Daemon, idle, 10 agents", fmt.Sprintf("%.0f MiB", ours), fmt.Sprintf("%.0f MiB floor", floor), ours/floor, "25 MiB", ours <= 25)
	report("The same, less the pages of the program's file", fmt.Sprintf("%.1f MiB", own), fmt.Sprintf("%.1f MiB floor", floorsOwn),
		own/floorsOwn, "none", true)
}
