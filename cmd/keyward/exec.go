package main

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/fault"
)

// ownSecrets begins the variables that open the key store, and with it every agent.
const ownSecrets = "KEYWARD_SECRET_"

func (c *cli) execCommand() *cobra.Command {
	var bindings []string
	cmd := c.build(command{
		use: "exec FILE COMMAND...", short: "Run a program with chosen secrets in its environment",
		long: `
Put -- before the program. Its signals and exit status pass through. It does
not get Keyward's own KEYWARD_SECRET_* variables.`,
		example: "keyward exec scout.adf --env OPENAI_API_KEY=provider:openai:apiKey -- python3 run.py",
		flags: func(flags *pflag.FlagSet) {
			flags.StringArrayVar(&bindings, "env", nil, "give the program a secret, as `VAR=NAME`; repeat for more")
		},
		run: func(args []string) error { return c.exec(args[0], bindings, args[1:]) },
	})
	cmd.Use, cmd.DisableFlagsInUseLine = "exec FILE --env VAR=NAME ... -- COMMAND ...", true
	return cmd
}

func (c *cli) exec(file string, bindings, argv []string) error {
	variables, names, err := parseBindings(bindings)
	if err != nil {
		return err
	}
	a, err := c.open(file)
	if err != nil {
		return err
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return fault.New(fault.Failed, "cannot run %s: %w", argv[0], errors.Unwrap(err)).WithHint("Name a program on your PATH, or give its path.")
	}
	values, err := a.SecretsFor(argv[0], names)
	c.tell(a.TakeReport())
	if err != nil {
		return err
	}
	environment := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		variable, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(strings.ToUpper(variable), ownSecrets) || slices.ContainsFunc(variables, sameVariable(variable))
	})
	for i, value := range values {
		if strings.Contains(value.Reveal(), "\x00") {
			return fault.New(fault.Refused, "the secret %.200q holds a NUL byte, which no environment variable can", names[i]).
				WithHint("Pipe it to the program from `keyward secret get` instead.")
		}
		environment = append(environment, variables[i]+"="+value.Reveal())
	}
	return become(program, argv, environment)
}

func parseBindings(bindings []string) (variables, names []string, err error) {
	const hint = "Write --env VAR=NAME, where NAME is one that `keyward secret list` shows."
	if len(bindings) == 0 {
		return nil, nil, fault.New(fault.Usage, "no secret was chosen").WithHint(hint)
	}
	for i, binding := range bindings {
		variable, name, _ := strings.Cut(binding, "=")
		if variable == "" || name == "" || strings.ContainsAny(variable, " \t\n") {
			return nil, nil, fault.New(fault.Usage, "--env number %d is not VAR=NAME", i+1).WithHint(hint)
		}
		if slices.ContainsFunc(variables, sameVariable(variable)) {
			return nil, nil, fault.New(fault.Usage, "--env sets %s twice", variable)
		}
		variables, names = append(variables, variable), append(names, name)
	}
	return variables, names, nil
}

func sameVariable(name string) func(string) bool {
	return func(other string) bool {
		return name == other || (runtime.GOOS == "windows" && strings.EqualFold(name, other))
	}
}
