//go:build !amd64

package table

var hasVectors = false

func findMost([]int32, []byte, byte, byte) (searched, found int) { return 0, 0 }
