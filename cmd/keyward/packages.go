package main

import "github.com/spf13/cobra"

func (c *cli) packageCommands() []*cobra.Command { return nil }
