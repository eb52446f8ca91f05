package main

import (
	"strings"

	"github.com/spf13/pflag"

	"keyward/backend/fault"
	"keyward/backend/network/relay"
)

type shareFlags struct {
	folders                       []string
	readOnly, shell, screen, keys bool
}

func (f *shareFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.folders, "share", nil, "offer a folder to an agent there, as `AGENT=DIR`; repeat for more")
	flags.BoolVar(&f.readOnly, "read-only", false, "let it change nothing in the folder")
	flags.BoolVar(&f.shell, "shell", false, "let it run commands there, in the sandbox, with no secret and no network")
	flags.BoolVar(&f.screen, "screen", false, "let it use a virtual screen here, in the sandbox; never your real one")
	flags.BoolVar(&f.keys, "keys", false, "be the key relay too, as with --password-file")
}

func (f *shareFlags) shares() (shares []relay.Share, _ error) {
	if len(f.folders) == 0 && (f.readOnly || f.shell || f.screen) {
		return nil, fault.New(fault.Usage, "--read-only, --shell and --screen need --share").WithHint("Add --share AGENT=DIR.")
	}
	for _, typed := range f.folders {
		agent, folder, _ := strings.Cut(typed, "=")
		if agent == "" || folder == "" {
			return nil, fault.New(fault.Usage, "--share takes AGENT=DIR").WithHint("Write it as in --share scout=my-project.")
		}
		shares = append(shares, relay.Share{Agent: agent, Folder: folder, ReadOnly: f.readOnly, Shell: f.shell, Screen: f.screen})
	}
	return shares, nil
}
