//go:build !linux

package trainer

func addressSpaceLeft() (left int64, limited bool) { return 0, false }
