package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector lets a small heap grow by 16 MiB between collections, once it has needed one. With
// Go's own 4 MiB a patch or a large message collects several times, and gives up pages that the next needs.
func paceCollector() {
	const headroom, goMinimum = 16 << 20, 4 << 20
	if os.Getenv("GOGC") != "" {
		return
	}
	// Nothing refers to the new object, so its cleanup follows the next collection.
	runtime.AddCleanup(new(*byte), func(live []metrics.Sample) {
		metrics.Read(live)
		debug.SetGCPercent(int(max(100, 100*headroom/max(live[0].Value.Uint64(), goMinimum))))
		paceCollector()
	}, []metrics.Sample{{Name: "/gc/heap/live:bytes"}})
}
