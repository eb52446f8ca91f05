package profile

import (
	"time"

	"keyward/backend/fault"
	"keyward/backend/internal/durable"
)

// SetAsideDamagedSettings renames a settings file that cannot be parsed, so that
// a phrase can be imported. Any other, a newer Keyward's included, is left alone.
func (p *Profile) SetAsideDamagedSettings() error {
	unlock, err := p.lock("settings", true)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := p.Settings(); !fault.Is(err, fault.SettingsDamaged) {
		return err
	}
	if err := durable.Rename(p.settingsPath(), p.Path("settings.damaged-"+time.Now().Format("20060102-150405.000")+".json")); err != nil {
		return cannotWrite(p.Home, err)
	}
	return nil
}
