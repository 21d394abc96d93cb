// Package parts lays out the parts of a split for other programs.
package parts

import "mastery/internal/training"

// Parts is the logs of a run, as training cuts them.
type Parts struct {
	*training.Input
	// RawIDs leaves the ids unmarked.
	RawIDs bool
}
