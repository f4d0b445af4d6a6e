package rollout

import (
	"bytes"
	"os"
	"sync"

	"github.com/appserver/appserver/internal/jsonx"
)

// nameIndex is session_index.jsonl, which has a line for each rename.
type nameIndex struct {
	path string

	mu    sync.Mutex
	read  os.FileInfo
	names map[string]string
}

type storedName struct {
	ID        string `json:"id"`
	Name      string `json:"thread_name"`
	UpdatedAt string `json:"updated_at"`
}

// all returns the names by thread id, which the caller must not change. An index that cannot be
// read has none.
func (n *nameIndex) all() map[string]string {
	info, err := os.Stat(n.path)
	if err != nil {
		return nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.read != nil && os.SameFile(info, n.read) && info.Size() == n.read.Size() && info.ModTime().Equal(n.read.ModTime()) {
		return n.names
	}
	data, err := os.ReadFile(n.path)
	if err != nil {
		return nil
	}
	n.read, n.names = info, map[string]string{}
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte(bom))) {
		var stored storedName
		if jsonx.Unmarshal(line, &stored) == nil {
			n.names[stored.ID] = stored.Name
		}
	}
	return n.names
}
