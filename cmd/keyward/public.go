package main

import "github.com/spf13/cobra"

func (c *cli) publicCommands() []*cobra.Command { return nil }
