package compact

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestEveryFloatKeepsItsBits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	want := []float64{0, math.Copysign(0, -1), -17, -16, 23, 24, math.Inf(1), math.NaN(), 5e-324, 0x1p-149, 0x1p-31, 0x1p-32, 0x1p33, 1e12}
	for range 2000 {
		want = append(want, math.Float64frombits(random.Uint64()), float64(math.Float32frombits(random.Uint32())), float64(float32(random.NormFloat64())),
			float64(random.Int64N(2e15))/1e6, float64(random.Int64N(2e9)), want[len(want)-1-random.IntN(min(len(want), 40))])
	}
	var got []float64
	if err := Read(Append(nil, &want), &got); err != nil || len(got) != len(want) {
		t.Fatal(len(got), err)
	}
	for i := range want {
		if math.Float64bits(got[i]) != math.Float64bits(want[i]) {
			t.Fatalf("%v became %v", want[i], got[i])
		}
	}
}

type sample struct {
	Name    string
	Skipped int `compact:"-"`
	Flags   []bool
	Levels  [3]float32
	Table   map[int64]struct{ Bits uint64 }
}

func stored() (sample, []byte) {
	s := sample{"é", 0, []bool{true, false}, [3]float32{0, 0.5, 0.5}, map[int64]struct{ Bits uint64 }{math.MinInt64: {}, 3: {1}, math.MaxInt64: {math.MaxUint64}}}
	return s, Append(nil, &s)
}

func TestAValueIsReadBackAndNoPartOfItIs(t *testing.T) {
	want, text := stored()
	var got sample
	if err := Read(text, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
	if start := []byte{0b1111, 2, 0xc3, 0xa9, 2, 1, 0, 0b110, 0x3f, 0, 0, 0, repeatTag, 3}; !bytes.HasPrefix(text, start) {
		t.Errorf("the bytes are % x, and should start with % x", text, start)
	}
	for size := range text {
		if Read(text[:size], &sample{}) == nil {
			t.Errorf("the first %d bytes are taken for a value", size)
		}
	}
	if Read(text, &struct{ Name string }{}) == nil {
		t.Error("a type with fewer fields reads it")
	}
}

func FuzzRead(f *testing.F) {
	_, text := stored()
	f.Add(text)
	f.Add([]byte{0b10, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f})
	f.Fuzz(func(t *testing.T, text []byte) {
		var s sample
		if Read(text, &s) == nil && Read(Append(nil, &s), &sample{}) != nil {
			t.Errorf("%v is read, and cannot be stored", s)
		}
	})
}
