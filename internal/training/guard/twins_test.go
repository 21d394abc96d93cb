package guard

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"mastery/data"
)

// exam has every student answer the same items.
func exam(students, items int, isCorrect func(student, item int) bool) *data.Log {
	log := &data.Log{}
	for student := range students {
		for item := range items {
			log.User.Append(strconv.Itoa(student))
			log.Item.Append(strconv.Itoa(item))
			log.Outcome = append(log.Outcome, map[bool]data.Outcome{true: data.Correct}[isCorrect(student, item)])
		}
	}
	return log
}

// withCopies adds, for each of the students, one with a share of their answers in another order.
func withCopies(log *data.Log, students []int32, share float64) (joined *data.Log, pairs []twinPair) {
	random, rows := rand.New(rand.NewPCG(2, 2)), spread(nil, log.Len(), log.Len())
	var added []int32
	for _, student := range students {
		own := slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return log.User.Codes[row] != student })
		random.Shuffle(len(own), func(i, j int) { own[i], own[j] = own[j], own[i] })
		added = append(added, own[:int(share*float64(len(own)))]...)
	}
	joined = log.Select(slices.Concat(rows, added))
	for i, row := range added {
		joined.User.Codes[log.Len()+i] = joined.User.IDs.Add("copy of " + log.User.At(int(row)))
		pairs = append(pairs, twinPair{log.User.Codes[row], joined.User.Codes[log.Len()+i]})
	}
	return joined, slices.Compact(pairs)
}

func longHistories(log *data.Log) (students []int32) {
	lengths := make([]int, log.User.IDs.Len())
	for _, student := range log.User.Codes {
		lengths[student]++
	}
	for student, length := range lengths {
		if length > 200 {
			students = append(students, int32(student))
		}
	}
	return students
}

func TestTwinsAreFoundInAnyOrderAndWithAnswersMissing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, share := range []float64{1, 0.8} {
		course := data.Sample(30_000, 1)
		test := exam(500, 150, func(student, item int) bool { return random.Float64() < logistic(float64(student%3-item%4)/2) })
		for log, students := range map[*data.Log][]int32{course: longHistories(course), test: {3, 40, 41, 499}} {
			joined, want := withCopies(log, students, share)
			if got := findTwins(joined); len(want) < 4 || !slices.Equal(got, want) {
				t.Errorf("with %v of the answers, the twins are %v, want %v", share, got, want)
			}
		}
	}
}

func TestStudentsWhoAgreeByChanceAreNoTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, log := range map[string]*data.Log{
		"a short test":         exam(3000, 32, func(student, item int) bool { return random.Float64() < logistic(float64(student%7-item%7)) }),
		"nearly all are right": exam(500, 100, func(int, int) bool { return random.Float64() < 0.98 }),
		"two are always right": exam(100, 200, func(student, _ int) bool { return student < 2 || random.IntN(2) == 0 }),
		"a perfect scale":      exam(100, 200, func(student, item int) bool { return item < 4*(student/2) }),
		"four skills, each known or not": exam(1000, 100, func(student, item int) bool {
			return student>>(item%4)&1 == 1 != (random.Float64() < 0.03)
		}),
	} {
		if pairs := findTwins(log); pairs != nil {
			t.Errorf("%s: %d twins", name, len(pairs))
		}
	}
}

func TestDropTwinsKeepsOneOfEachInEveryColumn(t *testing.T) {
	log := data.Sample(sampleRows, 1)
	students := longHistories(log)
	joined, _ := withCopies(log, students, 1)
	wantWarning(t, said(joined, 0), strconv.Itoa(len(students))+" pairs of twins", `"copy of`)

	// Fill every optional column of numbers or flags, so that one added to Log later is tested too.
	columns := reflect.ValueOf(joined).Elem()
	for _, column := range columns.Fields() {
		if column.Kind() == reflect.Slice && column.IsNil() && column.Type().Elem().Kind() <= reflect.Float64 {
			column.Set(reflect.MakeSlice(column.Type(), joined.Len(), joined.Len()))
		}
	}
	first, second := sampleRows-10, joined.Len()-sampleRows+10
	without, dropped := DropTwins(joined, &first, &second)
	if dropped != len(students) || first != sampleRows-10 || second != 10 || without.Changes[0].Rows != joined.Len()-sampleRows {
		t.Errorf("%d were dropped, leaving files of %d and %d rows, and the changes %v", dropped, first, second, without.Changes)
	}
	for field, column := range reflect.ValueOf(without).Elem().Fields() {
		if column.Kind() == reflect.Slice && column.Len() > sampleRows {
			t.Errorf("%s still has %d rows", field.Name, column.Len())
		}
	}
	original := data.Sample(sampleRows, 1)
	if !slices.Equal(without.Outcome, original.Outcome) || !slices.Equal(without.Discrete[0].Codes, original.Discrete[0].Codes) ||
		!slices.Equal(without.User.Codes, original.User.Codes) {
		t.Error("what is left is not the original")
	}
	wantWarning(t, said(without, 0))
}

func TestSimilarityCountsOnlyFilledBytes(t *testing.T) {
	draws, edges := rand.New(rand.NewPCG(1, 2)), []byte{0, 0, 1, 0x7f, 0x80, 0x81, 0xff}
	for range 200 {
		var a, b signature
		var equal, filled float64
		for i := range a {
			if a[i], b[i] = edges[draws.IntN(len(edges))], edges[draws.IntN(len(edges))]; a[i] != 0 || b[i] != 0 {
				if filled++; a[i] == b[i] {
					equal++
				}
			}
		}
		if got := a.similarity(&b); got != equal/filled {
			t.Fatalf("%x and %x: got %v, want %v", a, b, got, equal/filled)
		}
	}
}
