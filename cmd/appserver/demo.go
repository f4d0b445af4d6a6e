package main

import "github.com/spf13/cobra"

func demoCommands(*globals) []*cobra.Command { return nil }
