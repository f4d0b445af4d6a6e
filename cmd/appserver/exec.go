package main

import "github.com/spf13/cobra"

func execCommands(*globals) []*cobra.Command { return nil }
