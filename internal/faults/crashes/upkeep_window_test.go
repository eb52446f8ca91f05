package crashes

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"keyward/app"
	"keyward/backend/fault"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	. "keyward/internal/testkit"
)

// throughService calls one of the window's services, in the life of one app. It needs prepareForWindow.
func throughService[Service any](call func(Service) error) func(stage) error {
	return func(stage) error {
		opened := app.New(nil)
		defer opened.Shutdown()
		services := opened.Services()
		return call(services[slices.IndexFunc(services, func(service any) bool {
			_, is := service.(Service)
			return is
		})].(Service))
	}
}

// prepareForWindow points the app at the stage, here and in the jobs, which inherit the environment.
func prepareForWindow(t *testing.T, s stage) {
	t.Setenv(profile.HomeVariable, s.person().Home)
	t.Setenv(keystore.ChoiceVariable, string(keystore.PlainFile))
	prepareOne(t, s)
}

// setAsideSettings loses neither the damaged file nor the keys that it names.
func setAsideSettings() operation {
	var damaged []byte
	var keys []string
	return operation{
		name: "import over damaged settings", kills: fewKills,
		prepare: func(t *testing.T, s stage) {
			prepareForWindow(t, s)
			damaged, keys = Must(os.ReadFile(s.person().Path("settings.json")))[1:], s.items()
			OK(t, os.WriteFile(s.person().Path("settings.json"), damaged, 0o600))
		},
		run: throughService(func(restore *app.RestoreService) error {
			return errorOf(restore.ImportPhrase(app.ImportRequest{Phrase: oldPhrase, SetAsideSettings: true}))
		}),
		shows: func(t *testing.T, s stage) string {
			isLost := func(key string) bool { return !slices.Contains(s.items(), key) }
			isKept := func(path string) bool { return slices.Equal(Must(os.ReadFile(path)), damaged) }
			if slices.ContainsFunc(keys, isLost) || !slices.ContainsFunc(Must(filepath.Glob(s.person().Path("settings*.json"))), isKept) {
				t.Fatal("the damaged settings are lost, or a key that they name")
			}
			me, err := s.person().Install()
			if fault.Is(err, fault.SettingsDamaged) || fault.Is(err, fault.NoIdentity) {
				return "no identity"
			}
			Must(Must(me, err).Runtime())
			return s.person().Phrase().Text().Reveal()
		},
		finished: func(t *testing.T, s stage) {
			requireInUse(t, s.person().Me(), slices.DeleteFunc(s.items(), func(item string) bool { return slices.Contains(keys, item) }))
			requireUsualSecrets(t, s.person(), s.file("a"))
		},
	}
}

func windowUpkeep() []operation {
	start := throughService(func(receiving *app.ReceivingService) error {
		return receiving.StartReceiving(profile.Listener{Address: "127.0.0.1:0"})
	})
	return []operation{
		setAsideSettings(),
		setting("start receiving", prepareForWindow, start).killed(slowKills),
		setting("stop receiving", func(t *testing.T, s stage) {
			prepareForWindow(t, s)
			OK(t, start(s))
		}, throughService((*app.ReceivingService).StopReceiving)).killed(slowKills),
	}
}
