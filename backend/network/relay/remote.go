package relay

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"sync"
	"time"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/workspace"
)

// stopPatience is how long a stopped call waits to hear that its processes have ended.
const stopPatience = 5 * time.Second

// remote is a relay's folder, as a daemon's agent has it. It outlasts a connection, but no call does.
type remote struct {
	offers *Offers
	agent  *custody.State
	mu     sync.Mutex
	info   workspace.Info
}

// Open gives an agent the folder that its owner's relay offers to it.
func (o *Offers) Open(ctx context.Context, agent *custody.State) (workspace.Workspace, error) {
	folder, err := o.open(ctx, agent)
	if err != nil {
		return nil, err
	}
	return folder, nil
}

func (o *Offers) open(ctx context.Context, agent *custody.State) (*remote, error) {
	if !takesFolder(agent) {
		return nil, fault.New(fault.Refused, "the agent has no client workspace")
	}
	at, err := o.await(ctx, agent)
	if err != nil {
		return nil, err
	}
	return &remote{offers: o, agent: agent, info: at.info()}, nil
}

// Info is what is on offer now, or else what last was.
func (r *remote) Info() workspace.Info {
	if at, _ := r.offers.holder(r.agent); at.visitor != nil {
		return at.info()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.info
}

func (r *remote) Close() error { return nil }

func (r *remote) List(ctx context.Context, request workspace.ListRequest) (listing workspace.Listing, err error) {
	err = r.call(ctx, listCall, request, &listing, workspace.Streams{})
	return listing, err
}

func (r *remote) Read(ctx context.Context, request workspace.ReadRequest) (page workspace.Page, err error) {
	err = r.call(ctx, readCall, request, &page, workspace.Streams{})
	return page, err
}

func (r *remote) Search(ctx context.Context, query workspace.Query) (matches workspace.Matches, err error) {
	err = r.call(ctx, searchCall, query, &matches, workspace.Streams{})
	return matches, err
}

func (r *remote) Change(ctx context.Context, change workspace.Change) (changed workspace.Changed, err error) {
	err = r.call(ctx, changeCall, change, &changed, workspace.Streams{})
	return changed, err
}

func (r *remote) Exec(ctx context.Context, command workspace.Command, streams workspace.Streams) (ended workspace.Ended, err error) {
	if streams.Stdin != nil {
		return ended, fault.New(fault.Usage, "a command in a client workspace takes no input")
	}
	merged := reflect.ValueOf(streams.Stdout).Comparable() && streams.Stdout == streams.Stderr
	err = r.call(ctx, execCall, execRequest{command, merged}, &ended, streams)
	return ended, err
}

// locate refuses once if the relay has come back with another folder or other limits, since the call was judged by the former.
func (r *remote) locate(ctx context.Context) (place, error) {
	at, err := r.offers.await(ctx, r.agent)
	if err != nil {
		return at, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := at.info(); now != r.info {
		r.info = now
		return at, fault.New(fault.Failed, "the owner has shared %s anew, or changed its limits, so nothing was done", now.Folder).
			WithCode(fault.Changed)
	}
	return at, nil
}

// call sends a request once, whatever becomes of it.
func (r *remote) call(ctx context.Context, name string, request, result any, streams workspace.Streams) error {
	at, err := r.locate(ctx)
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(request); err != nil {
		return err
	}
	rest, hangUp := io.Pipe()
	defer func() { _ = hangUp.Close() }()
	hearing, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() {
		_ = hangUp.Close()
		time.AfterFunc(stopPatience, giveUp)
	})()
	body := struct {
		io.Reader
		io.Closer
	}{io.MultiReader(&encoded, rest), rest}
	var last replyLine
	if response, err := at.send(hearing, http.MethodPost, fmt.Sprintf("/folders/%d/%s", at.number, name), body); err == nil {
		defer func() { _ = response.Body.Close() }()
		last = follow(response.Body, streams)
	}
	if last.Result == nil {
		return cmp.Or(context.Cause(ctx), cutOff(name))
	}
	if err := json.Unmarshal(last.Result, result); err != nil {
		return fault.New(fault.Failed, "the relay's reply cannot be read: %w", err)
	}
	if last.Failure != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return last.Failure.err()
}

// follow passes a reply's output on, and gives its last line. That is empty if the reply broke off.
func follow(reply io.Reader, streams workspace.Streams) replyLine {
	lines := bufio.NewScanner(reply)
	lines.Buffer(nil, maxCall)
	for lines.Scan() {
		var line replyLine
		if json.Unmarshal(lines.Bytes(), &line) != nil {
			break
		}
		if line.Result != nil {
			return line
		}
		// Output that nobody takes is dropped, and the command goes on.
		if line.Stdout != nil && streams.Stdout != nil {
			_, _ = streams.Stdout.Write(line.Stdout)
		}
		if line.Stderr != nil && streams.Stderr != nil {
			_, _ = streams.Stderr.Write(line.Stderr)
		}
	}
	return replyLine{}
}

func cutOff(name string) error {
	const lost = "the connection to the owner's computer was lost"
	switch name {
	case execCall:
		return fault.New(fault.Failed, "the command was cut off, because "+lost).
			WithHint("It may have run in part or in full. It is ended there, and was not run again. Check what it did first.")
	case screenCall:
		return fault.New(fault.Failed, "the action was cut off, because "+lost).
			WithHint("The screen has ended, with its programs. The next action starts an empty one.")
	case changeCall:
		return fault.New(fault.Failed, "the change was cut off, because "+lost).
			WithHint("It was made whole or not at all, and was not sent again. Read the file to see which.")
	}
	return fault.New(fault.Failed, "the call was cut off, because "+lost).WithHint("It changed nothing, and can be tried again.")
}
