package main

import "github.com/spf13/cobra"

func proxyCommands(*globals) []*cobra.Command { return nil }
