package config

import "slices"

// credentialNames are the variables, headers and query parameters that are taken to hold a credential.
var credentialNames = []string{"*AUTH*", "*KEY*", "*PASSWORD*", "*SECRET*", "*TOKEN*", "COOKIE"}

// credentialFiles are the user's and the machine's files in which a provider's or an MCP server's
// credential is written out. A project's file is left out: its repository shows it anyway.
func (s stack) credentialFiles() (files []string) {
	for _, layer := range s {
		if layer.Path != "" && layer.Kind != LayerProject && holdsCredential(layer.tree) && !slices.Contains(files, layer.Path) {
			files = append(files, layer.Path)
		}
	}
	return files
}

func holdsCredential(table tree) bool {
	for _, kind := range []string{"model_providers", "mcp_servers"} {
		for _, entry := range tableAt(table, kind) {
			for key, value := range tableAt(entry) {
				named := func(name string) bool { return matchesName(credentialNames, name) }
				if slices.Contains(secretKeys, key) && (tableAt(value) == nil || slices.ContainsFunc(sortedKeys(tableAt(value)), named)) {
					return true
				}
			}
		}
	}
	return false
}
