// Package huge makes large slices on huge pages, which are cheaper to touch first and to read at random.
package huge

import "unsafe"

// leastBytes holds at least one whole huge page, wherever it begins.
const leastBytes = 4 << 20

// Make is make for a slice that may be large.
func Make[T any](length, capacity int) []T {
	slice := make([]T, length, capacity)
	var element T
	if size := capacity * int(unsafe.Sizeof(element)); size >= leastBytes {
		advise(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(slice))), size))
	}
	return slice
}
