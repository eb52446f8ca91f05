package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/runner"
	"keyward/backend/secret"
	"keyward/backend/secrets"
)

func (c *cli) providerGroup() *cobra.Command {
	var typed runner.Provider
	var noKey bool
	addressFlags := func(flags *pflag.FlagSet) {
		flags.StringVar(&typed.Type, "type", "", "anthropic, openai, openrouter or openai-compatible, if the ID is not one of these")
		flags.StringVar(&typed.BaseURL, "base-url", "", "its `URL`, for the last two types")
	}
	named := func(id string) runner.Provider {
		if typed.ID = id; typed.Type == "" && typed.BaseURL != "" {
			typed.Type = choose(id == "openrouter", id, "openai-compatible")
		}
		return typed
	}
	return group("provider", "Model providers that all your agents may use", "keyward provider list",
		c.build(command{
			use: "add ID", short: "Add or replace a provider", tooMany: valueIsNoArgument,
			long:    "\nIts key comes from the terminal or stdin, and is kept in your key store.",
			example: "keyward provider add anthropic --model MODEL\nkeyward provider add ollama --type openai-compatible --base-url http://localhost:11434/v1 --no-key",
			flags: func(flags *pflag.FlagSet) {
				addressFlags(flags)
				flags.StringVar(&typed.DefaultModel, "model", "", "the model for agents that name none")
				flags.BoolVar(&noKey, "no-key", false, "it needs no key")
			},
			run: func(args []string) error {
				added := named(args[0])
				added.Type = cmp.Or(added.Type, added.ID)
				return c.addProvider(added, noKey)
			},
		}),
		c.build(command{use: "list", short: "List them, without their keys", example: "keyward provider list", run: c.listProviders}),
		c.build(command{
			use: "rm ID", short: "Delete a provider and its key", example: "keyward provider rm ollama",
			run: func(args []string) error {
				install, err := c.home.Install()
				if err == nil {
					err = install.RemoveProvider(args[0])
				}
				return c.providersAfter(err)
			},
		}),
		c.build(command{
			use: "use FILE ID [MODEL]", short: "Choose an agent's provider and model", flags: addressFlags,
			long: `
The provider's type and address go into the agent, so that it runs on a server
or for its next owner too. Its key does not: for that, give the agent the secret
provider:ID:apiKey.`,
			example: "keyward provider use scout.adf anthropic\nkeyward provider use scout.adf ollama llama3 --base-url http://localhost:11434/v1",
			run: c.changing(func(a *agent.Agent, args []string) error {
				return runner.ChooseModel(a, named(args[0]), optional(args, 1, ""))
			}),
		}),
	)
}

func (c *cli) addProvider(typed runner.Provider, noKey bool) (err error) {
	if err := typed.Check(); err != nil {
		failure := fault.From(err)
		return failure.WithHint("%s", strings.TrimSpace(failure.Hint+" The flags are --type and --base-url."))
	}
	if c.isDaemonsProfile() {
		return fault.New(fault.Usage, "this is a daemon's profile, which has no key store to keep a provider in").
			WithHint("Served agents bring their own. On the owner's computer, run `keyward provider use`, and set the secret provider:ID:apiKey.")
	}
	key := secret.Hide("")
	if !noKey {
		input, err := c.readValueBytes("the API key")
		if err == nil {
			key, err = agent.CleanValueFor(secrets.ProviderKeyName(typed.ID), input)
		}
		if err != nil {
			return err
		}
	}
	install, err := c.ensureInstall()
	if err != nil {
		return err
	}
	return c.providersAfter(runner.PutProvider(install, typed, key))
}

// providersAfter ends a change, with the list as its JSON.
func (c *cli) providersAfter(failure error) error {
	if failure != nil || !c.json {
		return failure
	}
	return c.listProviders(nil)
}

func (c *cli) listProviders([]string) error {
	install, err := c.home.InstallIfAny()
	if err != nil {
		return err
	}
	providers := runner.Providers(install)
	return c.result(providers, func() {
		var rows [][]string
		for _, listed := range providers {
			rows = append(rows, []string{listed.ID, listed.Type, choose(listed.HasKey, "has a key", "no key"), listed.DefaultModel, listed.BaseURL})
		}
		if c.stdout.table(rows); len(rows) == 0 {
			c.say("There are none. `keyward provider add` adds one.")
		}
	})
}
