package main

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/profile"
	"keyward/backend/runner"
	"keyward/backend/secret"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

func (c *cli) providerGroup() *cobra.Command {
	var typed runner.Provider
	var noKey bool
	addressFlags := func(flags *pflag.FlagSet) {
		flags.StringVar(&typed.Type, "type", "", "anthropic, openai, openrouter or openai-compatible, if the ID is not one of these")
		flags.StringVar(&typed.BaseURL, "base-url", "", "its `URL`, if that is not the type's usual one")
	}
	named := func(id string) runner.Provider {
		typed.ID = id
		return typed
	}
	return group("provider", "Model providers that all your agents may use", "keyward provider list",
		c.build(command{
			use: "add ID", short: "Add or replace a provider", tooMany: valueIsNoArgument,
			long: "\nIts key comes from the terminal or stdin, and is kept in your key store.",
			example: "keyward provider add anthropic --model MODEL\n" +
				"keyward provider add ollama --type openai-compatible --base-url http://localhost:11434/v1 --no-key",
			flags: func(flags *pflag.FlagSet) {
				addressFlags(flags)
				flags.StringVar(&typed.DefaultModel, "model", "", "the model for agents that name none")
				flags.BoolVar(&noKey, "no-key", false, "it needs no key")
			},
			run: func(args []string) error { return c.addProvider(named(args[0]), noKey) },
		}),
		c.editProviderCommand(),
		c.build(command{
			use: "test ID", short: "List its models, or say what is wrong with its key or address",
			example: "keyward provider test anthropic", run: c.testProvider,
		}),
		c.build(command{use: "list", short: "List them, without their keys", example: "keyward provider list", run: c.listProviders}),
		c.build(command{
			use: "rm ID", short: "Delete a provider and its key", example: "keyward provider rm ollama",
			long: "\nAgents that only borrowed it stop until you choose another.",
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
			example: "keyward provider use scout.adf anthropic\n" +
				"keyward provider use scout.adf ollama llama3 --base-url http://localhost:11434/v1",
			run: c.changing(func(a *agent.Agent, args []string) error {
				return runner.ChooseModel(a, named(args[0]), optional(args, 1, ""))
			}),
		}),
	)
}

func (c *cli) addProvider(typed runner.Provider, noKey bool) error {
	install, err := c.home.InstallIfAny()
	if err != nil {
		return err
	}
	typed = typed.Typed(install)
	if err := typed.Check(); err != nil {
		failure := fault.From(err)
		return failure.WithHint("%s", strings.TrimSpace(failure.Hint+" The flags are --type and --base-url."))
	}
	if c.isDaemonsProfile() {
		return fault.New(fault.Usage, "this is a daemon's profile, which has no key store to keep a provider in").
			WithHint("Served agents bring their own. " +
				"On the owner's computer, run `keyward provider use`, and set the secret provider:ID:apiKey.")
	}
	key, err := c.readProviderKey(typed.ID, noKey)
	if err != nil {
		return err
	}
	if install, err = c.ensureInstall(); err != nil {
		return err
	}
	return c.providersAfter(runner.PutProvider(install, typed, key))
}

func (c *cli) readProviderKey(id string, none bool) (secret.Text, error) {
	if none {
		return secret.Hide(""), nil
	}
	input, err := c.readValueBytes("the API key")
	if err != nil {
		return secret.Text{}, err
	}
	if len(bytes.TrimSpace(input)) == 0 {
		return secret.Text{}, fault.New(fault.Refused, "the key is empty").WithHint("If this server needs none, add --no-key.")
	}
	return agent.CleanValueFor(secrets.ProviderKeyName(id), input)
}

func (c *cli) storedProvider(id string) (*profile.Install, runner.Provider, error) {
	install, err := c.home.InstallIfAny()
	if err != nil {
		return nil, runner.Provider{}, err
	}
	stored, err := runner.FindProvider(install, id)
	return install, stored, err
}

func (c *cli) editProviderCommand() *cobra.Command {
	var given *pflag.FlagSet
	var address, model string
	var newKey, noKey bool
	return c.build(command{
		use: "edit ID", short: "Change its address, default model or key", tooMany: valueIsNoArgument,
		long:    "\nA key is never taken along to another host: it is asked for again, from the\nterminal or stdin.",
		example: "keyward provider edit ollama --base-url http://localhost:11500/v1\nkeyward provider edit anthropic --key",
		flags: func(flags *pflag.FlagSet) {
			given = flags
			flags.StringVar(&address, "base-url", "", "its new `URL`")
			flags.StringVar(&model, "model", "", "the model for agents that name none")
			flags.BoolVar(&newKey, "key", false, "ask for a new key")
			flags.BoolVar(&noKey, "no-key", false, "erase its key")
		},
		run: func(args []string) error {
			if (newKey && noKey) || !slices.ContainsFunc([]string{"base-url", "model", "key", "no-key"}, given.Changed) {
				return fault.New(fault.Usage, "say what to change").
					WithHint("The flags are --base-url, --model, and one of --key and --no-key.")
			}
			install, stored, err := c.storedProvider(args[0])
			edited, key := stored, secret.Text{}
			edited.BaseURL = choose(given.Changed("base-url"), address, stored.BaseURL)
			edited.DefaultModel = choose(given.Changed("model"), model, stored.DefaultModel)
			if err = cmp.Or(err, edited.Check()); err != nil {
				return err
			}
			if stored.LosesKey(edited) && !newKey && !noKey {
				c.say("The saved key is not sent to another host. Give the key for the new address, or use --no-key.")
				newKey = true
			}
			if newKey || noKey {
				if key, err = c.readProviderKey(stored.ID, noKey); err != nil {
					return err
				}
			}
			return c.providersAfter(runner.EditProvider(install, edited, key))
		},
	})
}

func (c *cli) testProvider(args []string) error {
	install, stored, err := c.storedProvider(args[0])
	if err != nil {
		return err
	}
	found, err := runner.TestProvider(context.Background(), install, stored, secret.Text{})
	if err != nil {
		return err
	}
	for _, warning := range found.Warnings {
		c.warn("%s", warning)
	}
	return c.result(found, func() {
		for _, model := range found.Models {
			c.stdout.line("%s", model)
		}
		c.say("%s answers, and has %s.", stored.ID, text.Count(len(found.Models), "model"))
	})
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
			rows = append(rows,
				[]string{listed.ID, listed.Type, choose(listed.HasKey, "has a key", "no key"), listed.DefaultModel, listed.BaseURL})
		}
		if c.stdout.table(rows); len(rows) == 0 {
			c.say("There are none. `keyward provider add` adds one.")
		}
	})
}
