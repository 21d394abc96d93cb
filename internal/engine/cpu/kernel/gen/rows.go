package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"mastery/internal/base/random"
)

func (t *target) rowDots() {
	t.function("rowDots", "out, a, b, scale *float32, aStride, bStride, rows, width int")
	out, a, b, scale, width := load("out"), load("a"), load("b"), load("scale"), load("width")
	sum, term := t.v(0), t.v(1)
	repeat(load("rows"), func() {
		VXORPS(X0, X0, X0)
		t.across(width, func(offset Register) {
			VMOVUPS(at(a, offset), term)
			VMULPS(at(b, offset), term, term)
			VFMADD231PS(at(scale, offset), term, sum)
		})
		t.sumAcross()
		VMOVSS(X0, Mem{Base: out})
		ADDQ(U8(4), out)
		ADDQ(inFrame("aStride"), a)
		ADDQ(inFrame("bStride"), b)
	})
	finish()
}

// sumAcross leaves the sum of vector 0 in its first element. It changes vector 1.
func (t *target) sumAcross() {
	if t.wide() {
		VEXTRACTF32X8(U8(1), Z0, Y1)
		VADDPS(Y1, Y0, Y0)
	}
	if t.vectorWidth > 4 {
		VEXTRACTF128(U8(1), Y0, X1)
		VADDPS(X1, X0, X0)
	}
	VMOVHLPS(X0, X0, X1)
	VADDPS(X1, X0, X0)
	VMOVSHDUP(X0, X1)
	VADDSS(X1, X0, X0)
}

func (t *target) scaleRows() {
	t.function("scaleRows", "c, factors, a, scale, offset *float32, cStride, aStride, rows, width int")
	c, factors, a, scale, shift, width := load("c"), load("factors"), load("a"), load("scale"), load("offset"), load("width")
	factor, x, result := t.v(0), t.v(1), t.v(2)
	repeat(load("rows"), func() {
		VBROADCASTSS(Mem{Base: factors}, factor)
		t.across(width, func(offset Register) {
			VMOVUPS(at(a, offset), x)
			VMOVUPS(at(shift, offset), result)
			VFMADD231PS(at(scale, offset), x, result)
			VMULPS(factor, result, result)
			VMOVUPS(result, at(c, offset))
		})
		ADDQ(U8(4), factors)
		ADDQ(inFrame("cStride"), c)
		ADDQ(inFrame("aStride"), a)
	})
	finish()
}

// keepWhereGreater zeroes the elements of x in which the signed integer a is not greater than b. It may change a.
func (t *target) keepWhereGreater(x, a, b VecPhysical) {
	if t.wide() {
		VPCMPGTD(b, a, K1)
		VMOVAPS_Z(x, K1, x)
		return
	}
	VPCMPGTD(b, a, a)
	VANDPS(a, x, x)
}

func (t *target) dropout() {
	columnNumbers := GLOBL("columnNumbers"+t.name, RODATA|NOPTR)
	for i := range t.vectorWidth {
		DATA(4*i, U32(i))
	}
	t.function("dropout", "c, a *float32, keys *uint32, cStride, aStride, rows, width int, "+
		"salt, threshold uint32, scale float32")
	c, a, keys, width := load("c"), load("a"), load("keys"), load("width")
	first, dropped, scale, counter, hash, x := t.v(0), t.v(1), t.v(2), t.v(3), t.v(4), t.v(5)
	broadcast := func(parameter string, to VecPhysical) {
		VMOVD(Load(Param(parameter), GP32()), X6)
		VPBROADCASTD(X6, to)
	}
	broadcast("salt", first)
	VPADDD(columnNumbers, first, first)
	broadcast("threshold", dropped)
	VPSUBD(bits(1), dropped, dropped)
	VBROADCASTSS(inFrame("scale"), scale)
	repeat(load("rows"), func() {
		VPBROADCASTD(Mem{Base: keys}, counter)
		VPADDD(first, counter, counter)
		t.across(width, func(offset Register) {
			foldHigh := func(from VecPhysical, shift U8) {
				VPSRLD(shift, from, x)
				VXORPS(x, from, hash)
			}
			foldHigh(counter, 16)
			VPMULLD(bits(random.MixFirst), hash, hash)
			foldHigh(hash, 13)
			VPMULLD(bits(random.MixSecond), hash, hash)
			foldHigh(hash, 16)
			VPSRLD(U8(1), hash, hash)
			VMULPS(at(a, offset), scale, x)
			t.keepWhereGreater(x, hash, dropped)
			VMOVUPS(x, at(c, offset))
			VPADDD(bits(uint32(t.vectorWidth)), counter, counter)
		})
		ADDQ(U8(4), keys)
		ADDQ(inFrame("cStride"), c)
		ADDQ(inFrame("aStride"), a)
	})
	finish()
}

func (t *target) add() {
	t.function("add", "sum, a, b *float32, width int")
	sum, a, b, x := load("sum"), load("a"), load("b"), t.v(0)
	t.across(load("width"), func(offset Register) {
		VMOVUPS(at(a, offset), x)
		VADDPS(at(b, offset), x, x)
		VMOVUPS(x, at(sum, offset))
	})
	finish()
}

func (t *target) reluGradient() {
	t.function("reluGradient", "activations, gradient *float32, width int, scale float32")
	activations, gradient := load("activations"), load("gradient")
	zero, scale, activation, x := t.v(0), t.v(1), t.v(2), t.v(3)
	VXORPS(X0, X0, X0)
	VBROADCASTSS(inFrame("scale"), scale)
	t.across(load("width"), func(offset Register) {
		VMOVUPS(at(activations, offset), activation)
		VMULPS(at(gradient, offset), scale, x)
		t.keepWhereGreater(x, activation, zero) // a positive float is a positive integer
		VMOVUPS(x, at(activations, offset))
	})
	finish()
}
