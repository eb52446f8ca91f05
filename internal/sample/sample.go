// Package sample makes an agent to practise an arrival on.
package sample

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"keyward/backend/agent"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	"keyward/backend/secret"
	"keyward/internal/passphrase"
)

// Arrival is a shared agent, as if a stranger had sent it.
type Arrival struct {
	Path     string
	Password secret.Text
}

// Make writes one into the profile's samples folder, under an identity that is thrown away.
func Make(home *profile.Profile) (Arrival, error) {
	scratch, err := os.MkdirTemp("", "keyward-")
	if err != nil {
		return Arrival{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	// The sender's keys must stay out of the real keychain.
	sender := profile.At(scratch, keystore.Host{Getenv: func(name string) string {
		return map[string]string{keystore.ChoiceVariable: string(keystore.PlainFile)}[name]
	}})
	sender.Cost = home.Cost
	scout, err := makeScout(sender, filepath.Join(scratch, "scout.adf"))
	if err != nil {
		return Arrival{}, err
	}
	arrival := Arrival{Path: home.Path("samples", "Scout.adf")}
	if arrival.Password, err = passphrase.Generate(); err != nil {
		return Arrival{}, err
	}
	if err := os.MkdirAll(filepath.Dir(arrival.Path), 0o700); err != nil {
		return Arrival{}, err
	}
	for n := 2; agent.CheckShareTarget(arrival.Path) != nil && n < 1000; n++ {
		arrival.Path = home.Path("samples", fmt.Sprintf("Scout %d.adf", n))
	}
	arrival.Path, err = scout.Share(arrival.Path, agent.ShareOptions{Password: arrival.Password, NoHistory: true})
	return arrival, err
}

func makeScout(sender *profile.Profile, path string) (*agent.Agent, error) {
	install, _, err := sender.EnsureInstall()
	if err != nil {
		return nil, err
	}
	scout, err := agent.Create(install, path, "Scout")
	if err != nil {
		return nil, err
	}
	return scout, errors.Join(
		scout.SetConfig("description", `"A sample that reads the news and writes a morning summary. Its keys are made up."`),
		scout.SetConfig("instructions", `"Each morning, read the news on my topics and write me five lines about it."`),
		scout.SetConfig("providers",
			`[{"id":"news","name":"News model","type":"openai-compatible","baseUrl":"https://api.example.net/v1"}]`),
		scout.SetConfig("model.provider", `"news"`),
		scout.SetSwitch("autostart", true),
		scout.SetSecret("provider:news:apiKey", secret.Hide("sample-key-that-opens-nothing")),
		scout.SetSecret("newsletter_token", secret.Hide("sample-token-that-opens-nothing")),
		scout.SetCodeAccess("newsletter_token", true),
	)
}
