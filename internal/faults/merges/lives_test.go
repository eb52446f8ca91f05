package merges

import (
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"keyward/backend/agent"
	"keyward/backend/secret"
	"keyward/backend/setup"
	. "keyward/internal/testkit"
)

// things have one value each, and are named as a conflict names them.
var things = []string{"file one", "file two", "secret a", "secret b", "secret c", "setting description", "setting icon"}

// kept are what is only ever added to, each with the query that lists it.
var kept = map[string]string{
	"turn":    `SELECT coalesce(group_concat(content_json ->> '$[0].text', ' '), '') FROM (SELECT * FROM adf_loop ORDER BY seq)`,
	"message": `SELECT coalesce(group_concat(content, ' '), '') FROM adf_inbox`,
	"memory":  `SELECT replace(content, '# Memory log', '') FROM adf_files WHERE path = 'mind/log.md'`,
}

const splitExchanges = `SELECT count(*) FROM adf_loop answer WHERE role = 'assistant' AND content_json ->> '$[0].text' IS NOT
	(SELECT 're' || (content_json ->> '$[0].text') FROM adf_loop WHERE seq < answer.seq ORDER BY seq DESC LIMIT 1)`

type right struct {
	has func(*agent.Agent) bool
	set func(a *agent.Agent, on bool) error
}

func granted(grant agent.Grant) right {
	return right{
		func(a *agent.Agent) bool { return slices.Contains(a.Permissions().Grants, grant) },
		func(a *agent.Agent, on bool) error {
			return map[bool]func(agent.Grant) error{true: a.Allow, false: a.Withdraw}[on](grant)
		},
	}
}

var rights = map[string]right{
	"host":       granted(agent.Grant{Kind: agent.HostGrant, Secret: "token", Value: "https://api.example.net", Methods: "GET"}),
	"connection": granted(agent.Grant{Kind: "connection", Value: "https://example.org"}),
	"mode": {
		func(a *agent.Agent) bool { return a.Permissions().Mode == "auto" },
		func(a *agent.Agent, on bool) error {
			return a.SetMode(map[bool]string{true: "auto", false: "read_only"}[on])
		},
	},
	"no cap": {
		func(a *agent.Agent) bool { return a.Permissions().DayTokens == 0 },
		func(a *agent.Agent, on bool) error { return a.SetCaps(0, map[bool]int{false: 100}[on]) },
	},
	"code": {
		func(a *agent.Agent) bool {
			return slices.ContainsFunc(a.Secrets(), func(listed agent.Secret) bool { return listed.CodeAccess })
		},
		func(a *agent.Agent, on bool) error { return a.SetCodeAccess("token", on) },
	},
	"local network": {
		func(a *agent.Agent) bool { return Must(a.Config("security.allow_local_fetch")) == "true" },
		func(a *agent.Agent, on bool) error { return a.SetSwitch("security.allow_local_fetch", on) },
	},
}

func (w *world) values(p *place) map[string]string {
	values := map[string]string{}
	for name, value := range Readable(p.Open(w, p.path)) {
		values["secret "+name] = value
	}
	for _, name := range []string{"one", "two"} {
		values["file "+name] = Query(w, p.path, `SELECT coalesce((SELECT CAST(content AS TEXT) FROM adf_files WHERE path = ?), '')`, name)
	}
	for _, name := range []string{"description", "icon"} {
		values["setting "+name] = Query(w, p.path, `SELECT coalesce(config_json ->> ?, '') FROM adf_config`, name)
	}
	return values
}

func (w *world) deletes(t *rapid.T, p *place, thing string) bool {
	return strings.Join(p.standing(thing), "") != "" && rapid.IntRange(0, 2).Draw(t, "deletes") == 2
}

func (w *world) secret(t *rapid.T) {
	p, opened := w.anyPlace(t)
	name, value := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "secret"), ""
	if w.deletes(t, p, "secret "+name) {
		OK(t, opened.DeleteSecret(name))
	} else {
		value = w.unique()
		OK(t, opened.SetSecret(name, secret.Hide(value)))
	}
	p.record("secret "+name, value)
}

func putFile(opened *agent.Agent, path, content string) {
	Must(setup.Put(opened, []setup.Incoming{{Path: path, Content: []byte(content)}}, false, nil))
}

// file is binary, so that it is merged whole or not at all.
func (w *world) file(t *rapid.T) {
	p, opened := w.anyPlace(t)
	name, value := rapid.SampledFrom([]string{"one", "two"}).Draw(t, "file"), ""
	if w.deletes(t, p, "file "+name) {
		Must(setup.Remove(opened, name, nil))
	} else {
		value = "\xff" + w.unique()
		putFile(opened, name, value)
	}
	p.record("file "+name, value)
}

func (w *world) setting(t *rapid.T) {
	p, opened := w.anyPlace(t)
	name, value := rapid.SampledFrom([]string{"description", "icon"}).Draw(t, "setting"), w.unique()
	OK(t, opened.SetConfig(name, `"`+value+`"`))
	p.record("setting "+name, value)
}

func (w *world) right(t *rapid.T) {
	p, opened := w.anyPlace(t)
	name := rapid.SampledFrom(slices.Sorted(maps.Keys(rights))).Draw(t, "right")
	on := !rights[name].has(opened)
	OK(t, rights[name].set(opened, on))
	p.record("right "+name, map[bool]string{true: "on"}[on])
}

func (w *world) remember(t *rapid.T) {
	p, opened := w.anyPlace(t)
	line := w.unique()
	putFile(opened, "mind/log.md", string(Must(opened.File("mind/log.md")))+line+"\n")
	p.record("memory", line)
}

// exchange is written as ADF Studio would, by a clock that may be wrong.
func (w *world) exchange(t *rapid.T) {
	p, _ := w.anyPlace(t)
	words := w.unique()
	at := w.serial + rapid.IntRange(-3, 3).Draw(t, "clock")
	SQL(t, p.path, `INSERT INTO adf_loop (role, content_json, created_at)
		SELECT column1, json_array(json_object('type', 'text', 'text', column2)), ?2
			FROM (VALUES ('user', ?1), ('assistant', 're' || ?1))`, words, at)
	p.record("turn", words)
	p.record("turn", "re"+words)
}

func (w *world) message(t *rapid.T) {
	p, _ := w.anyPlace(t)
	words := w.unique()
	SQL(t, p.path, `UPDATE adf_inbox SET status = 'read';
		INSERT INTO adf_inbox (id, "from", content, received_at) VALUES (?1, 'peer', ?1, 1)`, words)
	p.record("message", words)
}

func (w *world) newKey(t *rapid.T) {
	_, opened := w.anyPlace(t)
	OK(t, opened.SetSharePassword(secret.Hide("a good password")))
	OK(t, opened.RemoveSharePassword())
	w.counts["data keys"]++
}
