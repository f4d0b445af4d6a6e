package main

import "github.com/spf13/cobra"

func chatCommands(*globals) []*cobra.Command { return nil }
