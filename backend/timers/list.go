package timers

import (
	"slices"
	"time"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/secrets"
)

// Entry is a timer for its owner. Note and Code are the file's, and are shown only as text.
type Entry struct {
	ID       int64    `json:"id"`
	Words    string   `json:"words"`
	Schedule Schedule `json:"schedule"`
	// Next is null for a timer that waits on an obstacle. It is in the past for one that nothing has been running to fire.
	Next      *time.Time `json:"next" ts_type:"string"`
	LastFired *time.Time `json:"last_fired" ts_type:"string"`
	Runs      int64      `json:"runs"`
	Wakes     bool       `json:"wakes"`
	Code      string     `json:"code"`
	Note      string     `json:"note"`
	Locked    bool       `json:"locked"`
	Expired   bool       `json:"expired"`
	// Obstacle is a sentence that says why it does not do all that it asks for.
	Obstacle string `json:"obstacle"`
}

func entryOf(timer adf.Timer, settings *config.Settings, now time.Time) Entry {
	scopes := scopesOf(timer)
	entry := Entry{
		ID: timer.ID, Schedule: stored(timer), Runs: timer.Runs, Wakes: slices.Contains(scopes, config.AgentScope), Note: noteOf(timer),
		Locked: timer.Locked, Expired: timer.Expired,
	}
	if entry.Words = entry.Schedule.words(now); slices.Contains(scopes, config.SystemScope) {
		entry.Code = timer.Lambda
	}
	if timer.LastFiredAt != 0 {
		entry.LastFired = new(adf.TimeOf(timer.LastFiredAt))
	}
	if timer.Expired || settings.TimersPaused() {
		return entry
	}
	p := planOf(timer, settings, now)
	if entry.Obstacle = p.obstacle; p.fires() {
		entry.Next = new(p.due.UTC())
	}
	return entry
}

// Listing is an agent's timers, and how its wakes have gone.
type Listing struct {
	// Timers has the active ones, and then the latest that have ended.
	Timers []Entry `json:"timers"`
	// Held is a sentence that says why none fires in this file, and Resumable is set if Resume ends that.
	Held      string    `json:"held"`
	Resumable bool      `json:"resumable"`
	Failures  []Failure `json:"failures"`
}

const neverFired = "Its timers are paused until you resume them, since you approved them when Keyward fired none."

// List changes nothing.
func List(source custody.Source, now time.Time) (listing Listing, _ error) {
	state, err := source.Read()
	if err != nil {
		return listing, err
	}
	seat, err := FileOf(state).Seat()
	if err != nil {
		return listing, err
	}
	switch listing.Resumable = true; {
	case state.Settings().TimersPaused():
		listing.Held = "Its timers are paused."
	case state.Approval.HoldsTimers():
		listing.Held = neverFired
	case seat.Paused:
		listing.Held = "Its timers are paused on this computer."
	case seat.Path != state.Path:
		listing.Held = "Its timers fire in another copy of this agent, " + seat.Path + "."
	case state.HasLock():
		listing.Held, listing.Resumable = "Timers do not fire in an agent with a local lock.", false
	default:
		listing.Resumable = false
	}
	redact := secrets.Redactor(state)
	err = state.View(func(reader *adf.Reader) error {
		expired, err := reader.ExpiredTimers(state.Schema)
		if err != nil {
			return err
		}
		listing.Timers = []Entry{}
		for _, timer := range slices.Concat(state.Timers, expired) {
			timer.Payload = redact(timer.Payload)
			entry := entryOf(timer, state.Settings(), now)
			if listing.Held != "" {
				entry.Next = nil
			}
			listing.Timers = append(listing.Timers, entry)
		}
		listing.Failures, err = failuresOf(state.Snapshot, reader, now)
		return err
	})
	return listing, err
}

// Row is a timer as ADF gives it to tools and to code.
type Row struct {
	ID          int64        `json:"id"`
	Schedule    *jsonv.Value `json:"schedule"`
	NextWakeAt  int64        `json:"next_wake_at"`
	Payload     string       `json:"payload,omitempty"`
	Scope       []string     `json:"scope"`
	Lambda      string       `json:"lambda,omitempty"`
	RunCount    int64        `json:"run_count"`
	CreatedAt   int64        `json:"created_at"`
	LastFiredAt int64        `json:"last_fired_at,omitempty"`
	Locked      bool         `json:"locked"`
	Expired     bool         `json:"expired"`
}

// RowOf puts a timer in that form.
func RowOf(timer adf.Timer) Row {
	schedule, _ := jsonv.Parse(timer.Schedule) // then it is null
	return Row{
		timer.ID, schedule, timer.NextAt, timer.Payload, scopesOf(timer), timer.Lambda, timer.Runs, timer.CreatedAt, timer.LastFiredAt,
		timer.Locked, timer.Expired,
	}
}
