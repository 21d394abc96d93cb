package synthetic

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"mastery/internal/base/near"
)

func printed(t *testing.T, rows int, seed uint64) string {
	t.Helper()
	var text strings.Builder
	if err := WriteCSV(&text, rows, seed); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestTheSeedFixesTheLog(t *testing.T) {
	short := printed(t, 500, 1)
	if lines := strings.Count(short, "\n"); lines != 501 {
		t.Errorf("500 rows take %d lines", lines)
	}
	if !strings.HasPrefix(printed(t, 900, 1), short) {
		t.Error("a longer log does not begin with the shorter")
	}
	if printed(t, 500, 2) == short {
		t.Error("two seeds give one log")
	}
}

func TestStudentsGrowInProportionAndTimeGoesOn(t *testing.T) {
	for _, rows := range []int{30_000, 300_000} {
		var last Answer
		correct, severalSkills := 0, 0
		for answer := range Answers(rows, 1) {
			if answer.Student == last.Student && answer.Time <= last.Time {
				t.Fatalf("%+v comes after %+v", answer, last)
			}
			if answer.Correct {
				correct++
			}
			severalSkills += min(len(answer.Skills)-1, 1)
			last = answer
		}
		if each := rows / last.Student; each < 85 || each > 115 {
			t.Errorf("%d rows have %d answers a student", rows, each)
		}
		if correct < rows/2 || correct > rows*3/4 || severalSkills < rows/5 {
			t.Errorf("of %d answers, %d are correct and %d have several skills", rows, correct, severalSkills)
		}
	}
}

// heapWatcher notes the most memory in use at a write.
type heapWatcher struct {
	writes int
	most   uint64
}

func (w *heapWatcher) Write(p []byte) (int, error) {
	if w.writes++; w.writes%50 == 0 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		w.most = max(w.most, stats.HeapAlloc)
	}
	return len(p), nil
}

func TestWritingTakesConstantMemory(t *testing.T) {
	var watcher heapWatcher
	if err := WriteCSV(&watcher, 500_000, 1); err != nil || watcher.most == 0 || watcher.most > 2<<20 {
		t.Errorf("%d bytes were in use, and the error is %v", watcher.most, err)
	}
}

func TestWritingStopsAtAnError(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	if err := WriteCSV(writer, math.MaxInt, 1); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("the error is %v", err)
	}
}

func TestStudentsLearnAndForget(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	course := NewCourse(10, 2, random)
	item := Item{Skills: []int{0}}
	for range 50 {
		student := course.NewStudent(random)
		before, other := student.Probability(item, 0), student.level([]int{1}, 0)
		for range 10 {
			student.Answer(item, 0, random)
		}
		after, later := student.Probability(item, 0), student.Probability(item, 30*day)
		if before >= later || later >= after || student.level([]int{1}, 0) != other {
			t.Fatalf("the chance is %v before practice, %v after it and %v a month later", before, after, later)
		}
	}
}

func TestOutcomesFollowTheProbability(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	course := NewCourse(10, 2, random)
	var excess, variance float64
	for range 500 {
		student := course.NewStudent(random)
		for _, item := range course.Items {
			p := student.Probability(item, 0)
			if excess, variance = excess-p, variance+p*(1-p); student.Answer(item, 0, random) {
				excess++
			}
		}
	}
	if z := excess / math.Sqrt(variance); !near.Equal(z, 0, 3.5) {
		t.Errorf("the successes are %.1f standard deviations from their expectation", z)
	}
}
