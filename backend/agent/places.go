package agent

import "keyward/backend/internal/custody"

// Place is somewhere that the agent was pushed to or pulled from.
type Place = custody.Place

// Places says how each stood when it was last reached. It reaches none.
func (a *Agent) Places() ([]Place, error) { return a.state.Places() }
