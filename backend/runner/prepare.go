package runner

import (
	"cmp"
	"time"

	"keyward/backend/adf"
	"keyward/backend/attest"
	"keyward/backend/config"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/runner/provider"
)

const runtimeKey = "adf_effective_runtime"

// Prepare finds the agent's model, and brings the file's defaults and its record of this runtime up to date.
func (r *Runner) Prepare() (*custody.State, *provider.Resolved, error) {
	state, err := r.State()
	if err != nil {
		return nil, nil, err
	}
	// An agent without a model still takes messages, and so still gets its defaults.
	model, unresolved := r.resolve(state)
	var record *jsonv.Value
	if unresolved == nil {
		if record, err = r.newRecord(state, model); err != nil {
			return nil, nil, err
		}
	}
	if record == nil && config.FillIn(state.Config.Clone()).JSON() == state.Config.JSON() {
		return state, model, unresolved
	}
	// Neither is needed to run, so a failure stops nothing.
	_ = r.Source.Apply(nil, func(e *custody.Edit) error {
		if config.FillIn(e.Config); record == nil {
			return nil
		}
		return e.Tx.PutMeta(adf.MetaEntry{
			Key: runtimeKey, Protection: "readonly", Value: record.SetString("recorded_at", attest.Timestamp(time.Now())).JSON(),
		})
	})
	state, err = r.State()
	return state, model, cmp.Or(unresolved, err)
}

// newRecord describes this runtime, and is nil if the file already says the same.
func (r *Runner) newRecord(state *custody.State, model *provider.Resolved) (*jsonv.Value, error) {
	record, err := r.describeRuntime(state, model)
	if err != nil {
		return nil, err
	}
	err = r.View(func(_ *custody.State, reader *adf.Reader) error {
		recorded, err := reader.MetaEntries(runtimeKey)
		if len(recorded) == 1 {
			if old, _ := jsonv.Parse(recorded[0].Value); old.Omit("recorded_at").JSON() == record.JSON() {
				record = nil
			}
		}
		return err
	})
	return record, err
}
