package trainer

import (
	"runtime/debug"

	"mastery/cmd/internal/cli"
)

const (
	// heapShare is the part of the budget that the collector defends. The program's code is outside its count.
	heapShare = 0.88
	// gcPercent is low, since the heap is a few arrays without pointers, which are cheap to collect often.
	gcPercent = 20
)

// limitMemory settles the budget, and has the collector keep to it. A limit on the address space overrules the flag.
func (c *call) limitMemory() {
	if c.Memory == 0 {
		c.Memory = cli.MachineMemory()
	}
	if left, limited := addressSpaceLeft(); limited {
		c.lowerMemory(max(int64(cli.MachineShare*float64(left)), 1))
	}
	if c.Memory > 0 {
		debug.SetMemoryLimit(int64(heapShare * float64(c.Memory)))
	}
	debug.SetGCPercent(gcPercent)
}

func (c *call) lowerMemory(limit int64) {
	if c.Memory == 0 || limit < c.Memory {
		c.Memory = limit
	}
}
