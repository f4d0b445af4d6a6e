package main

import (
	"github.com/spf13/cobra"

	"github.com/appserver/appserver/schema"
)

func generateCommands() []*cobra.Command {
	return []*cobra.Command{
		generateCommand("generate-json-schema", "Write the protocol's JSON Schemas, and that of config.toml", schema.WriteJSON),
		generateCommand("generate-ts", "Write the protocol's TypeScript types", schema.WriteTypeScript),
	}
}

func generateCommand(name, summary string, write func(dir string, experimental bool) error) *cobra.Command {
	var out string
	var experimental bool
	command := &cobra.Command{
		Use: name + " --out DIR", Short: summary, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return write(out, experimental) },
	}
	command.Flags().StringVarP(&out, "out", "o", "", "write the files into `DIR`")
	command.Flags().BoolVar(&experimental, "experimental", false, "include the experimental methods and fields")
	_ = command.MarkFlagRequired("out") // it fails only for an unknown flag
	return command
}
