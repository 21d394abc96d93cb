package trainer

import (
	"fmt"
	"math"
	"os"
	"syscall"
)

// addressSpaceLeft returns the bytes that ulimit -v allows beyond those mapped, of which Go reserves many at its start.
func addressSpaceLeft() (left int64, limited bool) {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur > math.MaxInt64 {
		return 0, false
	}
	var pages int64
	if sizes, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(sizes), &pages)
	}
	return int64(limit.Cur) - pages*int64(os.Getpagesize()), true
}
