package table

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

// findMost does as much of findEither as vectors can. It may write 16 places past those that it finds.
func findMost(places []int32, text []byte, first, second byte) (searched, found int) {
	if !hasVectors {
		return 0, 0
	}
	searched = len(text) &^ 63
	return searched, findEitherAVX2(places[:searched+16], text[:searched], first, second)
}

//go:noescape
func findEitherAVX2(places []int32, text []byte, first, second byte) int
