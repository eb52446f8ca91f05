package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"keyward/backend/claim"
	"keyward/backend/keystore"
	"keyward/backend/secret"
	"keyward/internal/text"
)

func (c *cli) completionCommand(root *cobra.Command) *cobra.Command {
	return c.build(command{
		use: "completion bash|zsh|fish|powershell", short: "Print the completion script for a shell",
		example: "source <(keyward completion bash)", noProfile: true,
		run: func(args []string) error {
			switch args[0] {
			case "bash":
				return root.GenBashCompletionV2(c.stdout, true)
			case "zsh":
				return root.GenZshCompletion(c.stdout)
			case "fish":
				return root.GenFishCompletion(c.stdout, true)
			default:
				return root.GenPowerShellCompletionWithDesc(c.stdout)
			}
		},
	})
}

func completeArguments(words []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		at := len(args)
		if len(words) > 0 && strings.Contains(words[len(words)-1], "...") {
			at = min(at, len(words)-1)
		}
		if at >= len(words) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		switch word := strings.Trim(words[at], "[]."); {
		case word == "FILE":
			return []string{"adf"}, cobra.ShellCompDirectiveFilterFileExt
		case word == "DIR":
			return nil, cobra.ShellCompDirectiveFilterDirs
		case word == "NAME" && words[0] == "FILE":
			return secretNames(args[0]), cobra.ShellCompDirectiveNoFileComp
		case word == "KIND":
			return keyStoreKinds(), cobra.ShellCompDirectiveNoFileComp
		case strings.Contains(word, "|"):
			return strings.Split(word, "|"), cobra.ShellCompDirectiveNoFileComp
		case slices.Contains([]string{"NAME", "PATH", "JSON", "DID", "URL"}, word) && words[0] != "PATH...":
			return nil, cobra.ShellCompDirectiveNoFileComp
		default:
			return nil, cobra.ShellCompDirectiveDefault
		}
	}
}

// secretNames reads the file as a stranger would, so Tab never wakes a keychain
// or writes. Some shells expand what they are offered, so those names are left out.
func secretNames(path string) []string {
	seen, _ := claim.Inspect(nil, path, secret.Text{}) // a bad file has nothing to offer
	return slices.DeleteFunc(seen.Secrets, func(name string) bool {
		return strings.ContainsFunc(name, text.Unsafe) || strings.ContainsAny(name, "$`\\;&|<>(){}")
	})
}

func keyStoreKinds() (names []string) {
	for _, kind := range keystore.Kinds() {
		names = append(names, string(kind))
	}
	return names
}
