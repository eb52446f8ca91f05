package deploy

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/receipt"
)

// remember notes that the place was reached. One that is new has no position yet, and so is behind.
func (e errand) remember(change func(*profile.Place)) error {
	if e.options.Merge.DryRun {
		return nil
	}
	return e.here.Home().ChangePlaces(e.here.Origin(), func(places []profile.Place) []profile.Place {
		at := slices.IndexFunc(places, func(known profile.Place) bool { return known.Name == e.result.Place })
		if at < 0 {
			at, places = len(places), append(places, profile.Place{Name: e.result.Place})
		}
		places[at].ReachedAt, places[at].Program, places[at].Problem = time.Now().UTC(), e.program, ""
		change(&places[at])
		return places
	})
}

// rememberAs takes the receipt that is there, if it is known, and the one here if the place has all that it decides.
func (e errand) rememberAs(there, level *receipt.Receipt) error {
	return e.remember(func(place *profile.Place) {
		if place.Level = ""; there != nil {
			place.Position, place.Keys = there.Position(), there.Keys
		}
		if level != nil {
			place.Level = level.Position().Digest
		}
	})
}

// rememberOutcome follows work that is done, whether or not that can be noted.
func (e errand) rememberOutcome(there, level *receipt.Receipt) {
	if err := e.rememberAs(there, level); err != nil {
		e.note("The list of places is out of date: %s.", err)
	}
}

// isCalled also matches the folder that a place is in.
func isCalled(known profile.Place, typed, file string) bool {
	folder, found := strings.CutSuffix(known.Name, file)
	return known.Name == typed || (found && strings.TrimRight(folder, `/\`) == strings.TrimRight(typed, `/\`))
}

// requireFirstCopy keeps a place from getting the agent's history by saying that it has lost the agent.
func (e errand) requireFirstCopy() error {
	known, err := e.here.Home().Places(e.here.Origin())
	if err != nil || e.options.Anew {
		return err
	}
	var loss string
	for _, earlier := range known {
		switch file := e.here.FileName(); {
		case earlier.Position.Digest == "": // no copy is known to have arrived
		case earlier.Name == e.result.Place:
			loss = fmt.Sprintf("%s had a copy of %s, and now has none", earlier.Name, file)
		case loss == "" && mayMean(e.place, file, earlier):
			loss = fmt.Sprintf("%s is not there, and may be the copy that you had at %s", e.result.Place, earlier.Name)
		}
	}
	switch {
	case loss == "":
	case e.options.Merge.DryRun:
		e.note("%s. A push asks before it sends another.", loss)
	default:
		return fault.New(fault.Failed, "%s", loss).WithCode(fault.Gone).
			WithHint("Nothing was sent. A new copy is the whole agent, with all its history and mail. If you did not remove the old one, " +
				"first find out why it is gone.")
	}
	return nil
}

// mayMean goes by what was typed alone, since the full name of a place on a host is that host's own word.
func mayMean(typed place, file string, known profile.Place) bool {
	was, _ := splitPlace(known.Name, "")
	if typed.host == "" || was.host != typed.host || was.port != typed.port {
		return false
	}
	return slices.ContainsFunc([]string{"", file}, func(name string) bool {
		meant := path.Join(strings.TrimPrefix(typed.path, "~"), name)
		return was.path == meant || !path.IsAbs(typed.path) && strings.HasSuffix(was.path, path.Join("/", meant))
	})
}

func noteProblem(here *custody.State, name string, problem error) {
	known, _ := here.Home().Places(here.Origin())
	matches := func(place profile.Place) bool { return isCalled(place, name, here.FileName()) }
	if !slices.ContainsFunc(known, matches) {
		return
	}
	// The failure itself matters more than one to note it.
	_ = here.Home().ChangePlaces(here.Origin(), func(places []profile.Place) []profile.Place {
		if at := slices.IndexFunc(places, matches); at >= 0 {
			places[at].Problem = shown(problem.Error())
		}
		return places
	})
}

// Forget takes a place off an agent's list. The copy there stays.
func Forget(a *agent.Agent, typed string) error {
	to, err := parsePlace(typed)
	if err != nil {
		return err
	}
	here, err := a.Source().Read()
	if err != nil {
		return err
	}
	found := false
	err = here.Home().ChangePlaces(here.Origin(), func(places []profile.Place) []profile.Place {
		kept := slices.DeleteFunc(places, func(known profile.Place) bool { return isCalled(known, to.String(), here.FileName()) })
		found = len(kept) < len(places)
		return kept
	})
	if err == nil && !found {
		return fault.New(fault.Failed, "%s is not among the places of %s", to, here.FileName()).WithCode(fault.NotFound).
			WithCure("see them", "places")
	}
	return err
}
