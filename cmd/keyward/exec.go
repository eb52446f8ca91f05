package main

import (
	"fmt"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/dotenv"
	"keyward/backend/fault"
	"keyward/backend/launch"
	"keyward/backend/secrets"
)

type execFlags struct {
	bindings, files, allowed, exposed []string
	all, mask, proxy                  bool
	sandbox                           sandboxFlags
}

func (c *cli) execCommand() *cobra.Command {
	var chosen execFlags
	cmd := c.build(command{
		use: "exec FILE COMMAND...", short: "Run a program with chosen secrets in its environment",
		long: `
Put -- before the program. Its signals and exit status pass through. It does
not get KEYWARD_SECRET_*, KEYWARD_RUNTIME_KEY or KEYWARD_OWNER. --env counts
before --env-file, and that before --all. --all leaves out names such as PATH
and NODE_OPTIONS, which would decide what the program runs.

--sandbox implies --proxy. The program then sees only that folder, the system
and your toolchains, and inherits none of your variables.
It needs no secret. If a limit of the sandbox ends it, the exit status is 5.`,
		example: `
keyward exec scout.adf --all -- npm test
keyward exec scout.adf --all --sandbox . -- npm test
keyward exec scout.adf --all --proxy --allow registry.npmjs.org --expose PORT -- npm start
keyward exec scout.adf --env OPENAI_API_KEY=provider:openai:apiKey -- python3 run.py`,
		flags: func(flags *pflag.FlagSet) {
			flags.StringArrayVar(&chosen.bindings, "env", nil, "give the program a secret, as `VAR=NAME`; repeat for more")
			flags.BoolVar(&chosen.all, "all", false, "give it each secret whose name is a variable's")
			flags.StringArrayVar(&chosen.files, "env-file", nil, "give it the variables in this `file`, where ${NAME} stands for a secret")
			flags.BoolVar(&chosen.mask, "mask", false, "replace the secrets in its output with [redacted]")
			flags.BoolVar(&chosen.proxy, "proxy", false, "give it placeholders, and add each real value on the way to its tied hosts")
			flags.StringArrayVar(&chosen.allowed, "allow", nil,
				"let it reach this `URL`'s host through the proxy, with no secret; repeat for more")
			flags.StringSliceVar(&chosen.exposed, "expose", nil,
				"give it the real value of the secret `NAME` in spite of the proxy; repeat for more")
			chosen.sandbox.add(flags)
		},
		run: func(args []string) error {
			exit, err := c.exec(args[0], chosen, args[1:])
			if err != nil {
				return err
			}
			return exitStatus(exit.Mirror())
		},
	})
	cmd.Use, cmd.DisableFlagsInUseLine = "exec FILE --all|--env VAR=NAME|--env-file F ... -- COMMAND ...", true
	return cmd
}

func (c *cli) exec(file string, chosen execFlags, argv []string) (launch.Exit, error) {
	if err := chosen.check(); err != nil {
		return launch.Exit{}, err
	}
	a, err := c.open(file)
	if err != nil {
		return launch.Exit{}, err
	}
	plan, err := c.planFor(a, chosen)
	if err != nil {
		return launch.Exit{}, err
	}
	if chosen.sandbox.folder != "" {
		return c.execInSandbox(a, plan, argv, chosen)
	}
	program, err := launch.Find(argv)
	if err != nil {
		return launch.Exit{}, err
	}
	if chosen.proxy {
		return c.execWithProxy(a, plan, program, chosen)
	}
	return c.execWithValues(a, plan, program, chosen.mask)
}

func (c *cli) execWithValues(a *agent.Agent, plan *launch.Plan, program *exec.Cmd, mask bool) (launch.Exit, error) {
	values, err := a.SecretsFor(program.Args[0], plan.Secrets())
	if c.tell(a.TakeReport()); err != nil {
		return launch.Exit{}, err
	}
	variables, leftOut, err := plan.Variables(values)
	if err != nil {
		return launch.Exit{}, err
	}
	c.warnOfLeftOut(leftOut)
	if program.Env = launch.Environment(variables); mask {
		return launch.Supervise(program, launch.Supervision{Filter: secrets.PatternsOf(values...).Writer})
	}
	return launch.Replace(program)
}

func (c *cli) warnOfLeftOut(sentences []string) {
	for _, sentence := range sentences {
		c.warn("%s", sentence)
	}
	if len(sentences) > 0 {
		c.say("To give one all the same, name it: --env NAME=NAME.")
	}
}

func (f execFlags) check() error {
	const hint = "Write --env VAR=NAME, where NAME is one that `keyward secret list` shows."
	if _, err := f.sandbox.limits(); err != nil {
		return err
	}
	confined := f.sandbox.folder != ""
	if len(f.bindings)+len(f.files) == 0 && !f.all && !confined {
		return fault.New(fault.Usage, "no secret was chosen").WithHint("%s Or give --all, or --env-file.", hint)
	}
	if !f.proxy && !confined && len(f.allowed)+len(f.exposed) > 0 {
		return fault.New(fault.Usage, "--allow and --expose need --proxy or --sandbox").
			WithHint("Without either, the program gets real values and reaches any host.")
	}
	var named launch.Plan
	for i, binding := range f.bindings {
		variable, name, _ := strings.Cut(binding, "=")
		if variable == "" || name == "" || strings.ContainsAny(variable, " \t\n") {
			return fault.New(fault.Usage, "--env number %d is not VAR=NAME", i+1).WithHint(hint)
		}
		if named.Has(variable) {
			return fault.New(fault.Usage, "--env sets %s twice", variable)
		}
		named.Add(variable, name)
	}
	return nil
}

func (c *cli) planFor(a *agent.Agent, chosen execFlags) (*launch.Plan, error) {
	plan := &launch.Plan{}
	if chosen.all {
		if plan.AddAll(a.Secrets()); len(plan.Secrets()) == 0 {
			c.warn("--all found no secret with a name such as OPENAI_API_KEY. `keyward secret import` brings in a .env file.")
		}
	}
	for _, path := range chosen.files {
		saved, err := c.read("list of variables", path, dotenv.MaxSize)
		if err != nil {
			return nil, err
		}
		if err := plan.AddFile(saved); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	for _, binding := range chosen.bindings {
		variable, name, _ := strings.Cut(binding, "=")
		plan.Add(variable, name)
	}
	return plan, nil
}
