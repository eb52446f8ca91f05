package deploy

import (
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
