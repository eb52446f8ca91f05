// Package launch starts an owner's program with an agent's secrets.
//
// A Plan says which variables get which secrets, and holds no value, so the same plan
// serves for placeholders. Replace then becomes the program, or Supervise stays beside it.
package launch

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"keyward/backend/agent"
	"keyward/backend/dotenv"
	"keyward/backend/fault"
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// ownSecrets begins the variables that open the key store, and with it every agent.
const ownSecrets = "KEYWARD_SECRET_"

// isKeywards reports whether a variable would let a program open agents itself.
func isKeywards(name string) bool {
	return strings.HasPrefix(name, ownSecrets) || name == profile.RuntimeKeyVariable || name == profile.OwnerVariable
}

// Plan is the variables to set. Of two with one name, the one added later counts. The zero value sets none.
type Plan struct {
	variables []variable
	placed    map[string]int
}

type variable struct {
	name  string
	parts []part
	// unnamed is set if nobody asked for it by name, so that the program may go without.
	unnamed bool
	// leftOut is why it is not set.
	leftOut string
}

// part is some text, and then a secret if it names one.
type part struct{ text, secret string }

func key(variable string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(variable)
	}
	return variable
}

func (p *Plan) add(v variable) {
	if at, found := p.placed[key(v.name)]; found {
		p.variables[at] = v
		return
	}
	if p.placed == nil {
		p.placed = map[string]int{}
	}
	p.placed[key(v.name)], p.variables = len(p.variables), append(p.variables, v)
}

// AddAll adds each secret whose name is a variable's. It leaves out those that would steer
// the program, since a stranger or the agent's own code may have stored them.
func (p *Plan) AddAll(stored []agent.Secret) {
	for _, one := range stored {
		v := variable{name: one.Name, unnamed: true}
		switch {
		case !dotenv.IsVariable(one.Name):
			continue
		case one.State == "damaged":
			v.leftOut = "it is damaged"
		case steersPrograms(one.Name):
			v.leftOut = "it decides what a program runs, or whom it trusts"
		case one.CodeAccess && namesAnAddress(one.Name):
			v.leftOut = "it decides where a program connects, and the agent's code can change it"
		default:
			v.parts = []part{{secret: one.Name}}
		}
		p.add(v)
	}
}

// AddFile adds the variables of a .env file. ${NAME} stands for a secret, except in single quotes or after a backslash in double ones.
func (p *Plan) AddFile(saved []byte) error {
	entries, err := dotenv.Parse(saved)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		v, value, from := variable{name: entry.Name}, entry.Value.Reveal(), 0
		if entry.Name == "" || strings.ContainsAny(entry.Name, "=\x00") || strings.Contains(value, "\x00") {
			return fault.New(fault.Refused, "line %d is no variable that a program can be given", entry.Line)
		}
		for _, at := range entry.Dollars {
			if at < from || !strings.HasPrefix(value[at:], "${") {
				continue
			}
			name, _, closed := strings.Cut(value[at+len("${"):], "}")
			if !closed || name == "" {
				return fault.New(fault.Refused, "line %d has a ${ that is not ${NAME}", entry.Line).
					WithHint("Put single quotes around a value that is meant as it stands.")
			}
			v.parts, from = append(v.parts, part{value[from:at], name}), at+len("${}")+len(name)
		}
		v.parts = append(v.parts, part{text: value[from:]})
		p.add(v)
	}
	return nil
}

// Add gives one variable one secret.
func (p *Plan) Add(name, secret string) { p.add(variable{name: name, parts: []part{{secret: secret}}}) }

// Has reports whether a variable has been added.
func (p *Plan) Has(name string) bool {
	_, found := p.placed[key(name)]
	return found
}

// Secrets are the names of those that the plan needs, each once.
func (p *Plan) Secrets() (names []string) {
	listed := map[string]bool{"": true}
	for _, v := range p.variables {
		for _, part := range v.parts {
			if !listed[part.secret] {
				names, listed[part.secret] = append(names, part.secret), true
			}
		}
	}
	return names
}

// Variables spells the plan as VAR=value, given a value or a placeholder for each of Secrets.
// leftOut has a sentence for each that is not set.
func (p *Plan) Variables(values []secret.Text) (variables, leftOut []string, _ error) {
	// Linux starts no program with a longer one.
	const longest = 128<<10 - 1
	valueOf := map[string]string{}
	for i, name := range p.Secrets() {
		valueOf[name] = values[i].Reveal()
	}
	for _, v := range p.variables {
		var entry strings.Builder
		entry.WriteString(v.name + "=")
		for _, part := range v.parts {
			switch value := valueOf[part.secret]; {
			case !strings.Contains(value, "\x00"):
				entry.WriteString(part.text + value)
			case v.unnamed:
				v.leftOut = "it holds a NUL byte, which no variable can"
			default:
				return nil, nil, fault.New(fault.Refused, "the secret %.200q holds a NUL byte, which no environment variable can",
					part.secret).
					WithCure("pipe it to the program instead", "secret get")
			}
			if entry.Len() > dotenv.MaxSize {
				return nil, nil, tooLarge()
			}
		}
		if v.unnamed && entry.Len() > longest {
			v.leftOut = "it is too large for a variable"
		}
		if v.leftOut != "" {
			leftOut = append(leftOut, fmt.Sprintf("%s was left out, because %s.", v.name, v.leftOut))
		} else {
			variables = append(variables, entry.String())
		}
	}
	return variables, leftOut, nil
}

func tooLarge() error {
	return fault.New(fault.Refused, "the secrets are too large for a program's environment").
		WithCure("pipe a large one to the program instead", "secret get")
}

// Environment is this process's own with these variables set, and without those that open agents.
func Environment(variables []string) (environment []string) {
	nameOf := func(entry string) string {
		name, _, _ := strings.Cut(entry, "=")
		return key(name)
	}
	last := map[string]int{}
	for i, entry := range variables {
		last[nameOf(entry)] = i
	}
	for _, entry := range os.Environ() {
		if _, set := last[nameOf(entry)]; !set && !isKeywards(strings.ToUpper(nameOf(entry))) {
			environment = append(environment, entry)
		}
	}
	for i, entry := range variables {
		if last[nameOf(entry)] == i {
			environment = append(environment, entry)
		}
	}
	return environment
}
