package agent

import (
	"slices"

	"keyward/backend/profile"
)

// Refusals are the hosts that this computer's key proxy has kept the agent's programs from, and that its
// owner has not decided on. Each is listed once, newest first.
func (a *Agent) Refusals() ([]profile.Refusal, error) {
	const most = 50
	recorded, err := a.state.Home().Refusals(a.DID())
	settled, waiting := slices.Clone(a.state.Grants().Connections), []profile.Refusal{}
	for _, refusal := range slices.Backward(recorded) {
		if len(waiting) < most && !slices.Contains(settled, refusal.Origin) {
			waiting, settled = append(waiting, refusal), append(settled, refusal.Origin)
		}
	}
	return waiting, err
}

// DismissRefusal takes a host off that list, until it is refused again.
func (a *Agent) DismissRefusal(origin string) error {
	return a.state.Home().ForgetRefusals(a.DID(), origin)
}
