package trainer

import (
	"fmt"
	"math"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

const (
	// leastMemory catches a size that lacks its unit.
	leastMemory = 1e6
	// machineShare is how much of a machine or container a run takes unasked.
	machineShare = 0.8
	// heapShare is the part of the budget that the collector defends. The program's code is outside its count.
	heapShare = 0.88
	// gcPercent is low, since the heap is a few arrays without pointers, which are cheap to collect often.
	gcPercent = 20
)

func parseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < leastMemory || size > math.MaxInt64/2 {
		return 0, fmt.Errorf("--memory %q is no size of at least 1MB; write one such as 500MB, 4GB or 4GiB", text)
	}
	return int64(size), nil
}

// limitMemory settles the budget, and has the collector keep to it. A limit on the address space overrules the flag.
func (c *call) limitMemory() {
	if c.Memory == 0 {
		for _, find := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
			if limit, err := find(); err == nil {
				c.lowerMemory(int64(machineShare * float64(limit)))
			}
		}
	}
	if left, limited := addressSpaceLeft(); limited {
		c.lowerMemory(max(int64(machineShare*float64(left)), 1))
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
