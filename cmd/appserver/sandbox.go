package main

import "github.com/spf13/cobra"

func sandboxCommands(*globals) []*cobra.Command { return nil }
