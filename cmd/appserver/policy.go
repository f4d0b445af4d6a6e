package main

import "github.com/spf13/cobra"

func policyCommands(*globals) []*cobra.Command { return nil }
