package main

import (
	"runtime"
	"runtime/debug"

	"github.com/dustin/go-humanize"

	"mastery/cmd/internal/cli"
	"mastery/internal/model"
	"mastery/internal/server"
)

const (
	// uncountedMemory is what the collector does not see: the program's code, and SQLite's pages.
	uncountedMemory = 60e6
	// leastServerMemory leaves room beside that for a thousand connections, a large body and a small cache.
	leastServerMemory = 180e6
	// modelCopies are alive while a new model is read: the old one, the new one and its file.
	modelCopies = 3
	// heapShare leaves room for the collector to overshoot.
	heapShare = 0.9
)

// limitMemory settles --memory, has the collector keep to it, and returns what is left beside the model.
func (f *serveFlags) limitMemory(m *model.Model) (left int64, err error) {
	var heap runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&heap)
	runtime.KeepAlive(m)
	forModel := modelCopies * int64(heap.HeapAlloc)
	least, budget := forModel+leastServerMemory, forModel+server.DefaultMemory
	if f.memory != "" {
		if budget, err = cli.ParseMemory(f.memory); err != nil {
			return 0, cli.Usagef("%w", err)
		}
		if budget < least {
			return 0, cli.Usagef("--memory %s is too little to serve this model; give at least %s",
				f.memory, humanize.Bytes(uint64(least*21/20)))
		}
	} else if machine := cli.MachineMemory(); machine > 0 {
		budget = max(min(budget, machine), least)
	}
	debug.SetMemoryLimit(int64(heapShare * float64(budget-uncountedMemory)))
	return budget - forModel, nil
}
