package tutor

import (
	"fmt"
	"iter"
	"slices"

	"mastery/data/schema"
	"mastery/internal/base/parallel"
	"mastery/internal/features"
	"mastery/internal/features/timeline"
)

// A thread follows the students of about shardRows rows at a time, and a batch has shardsPerThread of those for each.
const shardRows, shardsPerThread = 512, 16

// Class is the students of a log.
type Class struct {
	*Tutor
	// Log may be nil.
	Log *schema.Log
	// Names, if there are any, are the only students. Those who are not in the log come last.
	Names []string
	// Threads work at once. They change no result, nor the students' order.
	Threads int
}

// Len returns the number of students.
func (c Class) Len() (count int) {
	if len(c.Names) > 0 || c.Log == nil {
		return len(slices.Compact(slices.Sorted(slices.Values(c.Names))))
	}
	for range timeline.Whole(c.Log, 0).Histories() {
		count++
	}
	return count
}

// Advise yields each student with their advice. The request's time is the same for all.
func (c Class) Advise(chooser *Chooser, request Request) (iter.Seq2[*Student, Advice], error) {
	if request.Stop.IsSet() {
		if _, err := chooser.Examiner(); err != nil {
			return nil, err
		}
	}
	return serve(c, chooser, func(own *Chooser, s *Student) (advice Advice, given []string) {
		s.unsuspected = request.Policy.Name != gap
		advice, _ = own.Advise(s, request) // only the examiner can fail, and it has been made
		for _, choice := range advice.Choices {
			given = append(given, choice.Item)
		}
		return advice, given
	}), nil
}

// Schedule yields each student with their reviews at a moment.
func (c Class) Schedule(chooser *Chooser, plan Plan, moment float64) (iter.Seq2[*Student, []Review], error) {
	if c.Log != nil && c.Log.Time == nil {
		return nil, fmt.Errorf("%s has no times, so nothing can be scheduled; add them, or name their column with --time-column", c.Log.Source)
	}
	return serve(c, chooser, func(own *Chooser, s *Student) (reviews []Review, given []string) {
		reviews, _ = own.Schedule(s, plan, moment) // only answers without times fail
		for _, review := range reviews {
			given = append(given, review.Item)
		}
		return reviews, given
	}), nil
}

// serve yields what work makes of each student, and counts the items that it gives them. It works on all threads,
// unless exposure is limited, which makes each student's items depend on those of the students before.
func serve[T any](c Class, chooser *Chooser, work func(*Chooser, *Student) (T, []string)) iter.Seq2[*Student, T] {
	const studentsPerThread = 64 // bounds the results that wait to be taken
	threads, atOnce := c.Threads, c.Threads*studentsPerThread
	if chooser.rules.MaxExposure > 0 {
		threads, atOnce = 1, 1
	}
	choosers := make([]*Chooser, threads)
	for thread := range choosers {
		choosers[thread] = chooser.Clone()
	}
	return func(yield func(*Student, T) bool) {
		for batch := range c.batches() {
			for students := range slices.Chunk(batch, atOnce) {
				results, given := make([]T, len(students)), make([][]string, len(students))
				parallel.For(threads, len(students), func(thread, i int) {
					results[i], given[i] = work(choosers[thread], students[i])
				})
				for i, student := range students {
					chooser.Exposure.Add(given[i])
					if !yield(student, results[i]) {
						return
					}
				}
			}
		}
	}
}

// batches yields the students, each with their answers.
func (c Class) batches() iter.Seq[[]*Student] {
	return func(yield func([]*Student) bool) {
		waiting, names := map[string]bool{}, slices.Clone(c.Names)
		for i, name := range names {
			if c.Log != nil {
				name = c.Log.User.IDs.Spelling(name)
			}
			names[i] = name
			waiting[name] = true
		}
		if c.Log != nil {
			encoder := c.Model.Encoder.Bind(c.Log)
			all := timeline.Whole(c.Log, 0).Shards(1 + c.Log.Len()/shardRows)
			for shards := range slices.Chunk(all, c.Threads*shardsPerThread) {
				parts := make([][]*Student, len(shards))
				parallel.For(c.Threads, len(shards), func(_, i int) { parts[i] = c.enrol(encoder.Groups(shards[i]), waiting) })
				batch := slices.Concat(parts...)
				for _, student := range batch {
					delete(waiting, student.Name)
				}
				if !yield(batch) {
					return
				}
			}
		}
		var newcomers []*Student
		for _, name := range names {
			if waiting[name] {
				newcomers = append(newcomers, c.NewStudent(name))
				delete(waiting, name)
			}
		}
		yield(newcomers)
	}
}

// enrol gives each student of some groups their answers. If the class has Names, it takes only those who are named.
func (c Class) enrol(groups iter.Seq[*features.Group], named map[string]bool) (students []*Student) {
	var student *Student
	for group := range groups {
		if group.First {
			student = nil
			name := c.Log.User.At(int(group.Turns[0].Row))
			if len(c.Names) == 0 || named[name] {
				student = c.StudentOf(name, group)
				students = append(students, student)
			}
		}
		if student != nil {
			student.ObserveIDs(group.Observed...)
		}
	}
	return students
}

// StudentOf returns the student of a group in a log, who has given no answer yet. They spare the work that only
// the policy gap needs, so only Class.Advise can serve them with that.
func (t *Tutor) StudentOf(name string, group *features.Group) *Student {
	s := t.newStudent(name, group.Turns[0].User)
	s.unsuspected = true
	return s
}
