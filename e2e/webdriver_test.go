//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
)

// webDriver speaks just enough of the W3C protocol for these tests.
type webDriver struct{ url string }

// element is the protocol's reference to a node: an object with one fixed key.
type element map[string]string

func (e element) path() string { return "/element/" + e["element-6066-11e4-a52e-4f735466cecf"] }

var driverClient = &http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}

func (w webDriver) post(path string, body map[string]any, result any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	response, err := driverClient.Post(w.url+path, "application/json", bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var reply struct{ Value json.RawMessage }
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("webdriver %s: %s", path, reply.Value)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(reply.Value, result)
}

func (w webDriver) execute(script string, result any, args ...any) error {
	return w.post("/execute/sync", map[string]any{"script": script, "args": append([]any{}, args...)}, result)
}
