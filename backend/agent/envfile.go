package agent

import (
	"fmt"
	"slices"
	"strings"

	"keyward/backend/dotenv"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

// Imported is what an import does with one name in a file. It never holds the value.
type Imported struct {
	Name string `json:"name"`
	// Change is add, replace or unchanged.
	Change string `json:"change"`
	// Host is the origin that a well-known key is meant for, if it has no tie yet. Tied is set once the import has made that tie.
	Host string `json:"host"`
	Tied bool   `json:"tied"`
	// Remark is a sentence about a value that may not be as it was meant, or empty.
	Remark string `json:"remark"`
}

// ImportOptions choose among the names of a file.
type ImportOptions struct {
	// Only are those to import. Empty means all.
	Only []string
	// Replace are those that may overwrite another value, and Tie those to tie to their Host.
	Replace, Tie []string
}

const (
	importAdds     = "add"
	importReplaces = "replace"
	importKeeps    = "unchanged"
)

// PlanImport reads a .env or flat JSON file as it was saved, and writes nothing.
func (a *Agent) PlanImport(saved []byte) ([]Imported, error) {
	entries, err := dotenv.Parse(saved)
	if err != nil {
		return nil, err
	}
	return planImport(a.state, entries)
}

func planImport(state *custody.State, entries []dotenv.Entry) ([]Imported, error) {
	if len(entries) == 0 {
		return nil, fault.New(fault.Refused, "the file holds no names and values").WithHint("Write one on each line, as NAME=value.")
	}
	if slices.ContainsFunc(state.Secrets(), state.AwaitsKey) {
		return nil, state.ClosedError()
	}
	plan, lineOf, ties := make([]Imported, len(entries)), make(map[string]int, len(entries)), state.Grants().Hosts
	for i, entry := range entries {
		name := StoredName(state.Snapshot, entry.Name)
		if line, repeated := lineOf[name]; repeated {
			return nil, fault.New(fault.Refused, "lines %d and %d spell one name in two ways", line, entry.Line).
				WithHint("Remove one of them.")
		}
		if err := checkSecret(state, name, entry.Value); err != nil {
			return nil, fmt.Errorf("line %d: %w", entry.Line, err)
		}
		plan[i], lineOf[name] = Imported{Name: name, Change: changeOf(state, name, entry.Value), Remark: remarkOn(entry)}, entry.Line
	}
	isSet := func(variable string) bool {
		_, stored := state.Row(variable)
		return stored || lineOf[variable] > 0
	}
	for i, one := range plan {
		if len(ties[one.Name]) == 0 {
			plan[i].Host = secrets.KnownOrigin(one.Name, entries[i].Value, isSet)
		}
	}
	return plan, nil
}

func changeOf(state *custody.State, name string, value secret.Text) string {
	if _, stored := state.Row(name); !stored {
		return importAdds
	}
	if held, err := secrets.Hold(state, name); err == nil && held.Is(value) {
		return importKeeps
	}
	return importReplaces
}

func remarkOn(entry dotenv.Entry) string {
	switch value := entry.Value.Reveal(); {
	case value == "":
		return "Its value is empty."
	case slices.ContainsFunc(entry.Dollars, func(at int) bool { return strings.HasPrefix(value[at:], "${") }):
		return "Its value has a ${…}, which is kept as it is written."
	case IsPadded(entry.Value):
		return "Its value has spaces around it or invisible characters in it, and they count as part of it."
	default:
		return ""
	}
}

// Import stores the values of such a file in one change: all that were chosen, or none.
func (a *Agent) Import(saved []byte, options ImportOptions) (done []Imported, _ error) {
	entries, err := dotenv.Parse(saved)
	if err != nil {
		return nil, err
	}
	err = a.change(func(e *custody.Edit) (err error) {
		done, err = importInto(e, entries, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	return done, nil
}

func importInto(e *custody.Edit, entries []dotenv.Entry, options ImportOptions) (done []Imported, _ error) {
	plan, err := planImport(e.State, entries)
	if err != nil {
		return nil, err
	}
	sorted := func(names []string) []string { return slices.Sorted(slices.Values(names)) }
	only, replace, tie, grants := sorted(options.Only), sorted(options.Replace), sorted(options.Tie), e.Grants()
	var stored, contested []string
	for i, one := range plan {
		if len(only) > 0 && !isAmong(only, one.Name) {
			continue
		}
		if one.Change == importReplaces && !isAmong(replace, one.Name) {
			contested = append(contested, one.Name)
		} else if one.Change != importKeeps {
			keepAddress(e, one.Name)
			stored, err = append(stored, one.Name), e.PutSecret(one.Name, entries[i].Value)
		}
		if one.Tied = one.Host != "" && isAmong(tie, one.Name); one.Tied && err == nil {
			err = tieInto(e, &grants, one)
		}
		if err != nil {
			return nil, err
		}
		done = append(done, one)
	}
	if len(done) < len(slices.Compact(only)) {
		return nil, fault.New(fault.Failed, "the file no longer holds all the names that were chosen").
			WithHint("Nothing was changed. Import it again.")
	}
	if len(contested) > 0 {
		return nil, fault.New(fault.Usage, "the agent has another value for %s", listOfNames(contested)).WithCode(fault.Exists).
			WithHint("Nothing was changed.").WithCure("overwrite what it has", "--replace")
	}
	if len(stored) > 0 {
		e.Log("secrets_imported", "", "Imported %s: %s", text.Count(len(stored), "secret"), listOfNames(stored))
	}
	return done, nil
}

func tieInto(e *custody.Edit, grants *receipt.Grants, one Imported) error {
	err := SetGrant(grants, Grant{Kind: HostGrant, Value: one.Host, Secret: one.Name}, true)
	e.SetGrants(*grants)
	e.Log("permissions_changed", one.Name, "Allowed the host %s", one.Host)
	return err
}

func listOfNames(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", listOfNames(names[:most]), len(names)-most)
	}
	return text.Shorten(strings.Join(names, ", "), 1000)
}

// Export writes out every secret in the clear, in the format dotenv or json, and records that as a use of each.
// Import reads it back to the same bytes.
func (a *Agent) Export(format, destination string) (secret.Text, error) {
	write := map[string]func([]dotenv.Entry) secret.Text{"dotenv": dotenv.Format, "json": dotenv.FormatJSON}[format]
	if write == nil {
		return secret.Text{}, fault.New(fault.Usage, "the format is dotenv or json")
	}
	names, err := includedSecrets(a.state, ShareOptions{})
	if err != nil {
		return secret.Text{}, err
	}
	values, err := secrets.Take(a.state, a.ownUse(secrets.Export, destination), names...)
	if err != nil {
		return secret.Text{}, err
	}
	entries := make([]dotenv.Entry, len(names))
	for i, name := range names {
		entries[i] = dotenv.Entry{Name: name, Value: values[i]}
	}
	if damaged := slices.DeleteFunc(a.state.SecretNames(nil), func(name string) bool { return isAmong(names, name) }); len(damaged) > 0 {
		a.note("These are damaged, and were left out: " + listOfNames(damaged) + ".")
	}
	if odd := slices.DeleteFunc(names, dotenv.IsVariable); len(odd) > 0 && format == "dotenv" {
		a.note("Keyward reads these names back, but a shell takes them for no variable: " + listOfNames(odd) + ".")
	}
	return write(entries), nil
}
