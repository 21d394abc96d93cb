package tutor

import (
	"reflect"
	"time"

	"mastery/internal/features/timeline"
)

// Backlog counts the answers that the state must learn before it can be asked at a time, which may be zero.
func (s *Student) Backlog(at time.Time) int {
	seen := s.history.seenAt(timeline.Seconds(at))
	if s.outdated || seen < s.learned {
		return seen
	}
	return seen - s.learned
}

// weighing is a student's size in bytes when their history and their state held that many answers together.
type weighing struct{ answers, bytes int }

// Bytes estimates the memory that the student holds. It measures again once they have grown by an eighth.
func (s *Student) Bytes() int {
	answers := len(s.history.entries) + s.learned
	if s.weighed.bytes == 0 || answers > s.weighed.answers+s.weighed.answers/8 {
		student := reflect.ValueOf(s).Elem()
		s.weighed = weighing{answers, int(student.Type().Size()) + bytesBehind(student)}
	}
	return s.weighed.bytes + s.weighed.bytes/8
}

// bytesBehind sums the memory of a value's slices, maps and strings. It follows no pointer, since those lead to what
// students share.
func bytesBehind(value reflect.Value) (bytes int) {
	switch value.Kind() {
	case reflect.String:
		return value.Len()
	case reflect.Struct:
		for i := range value.NumField() {
			bytes += bytesBehind(value.Field(i))
		}
	case reflect.Map:
		// A map has at least eight slots, and about half of a larger one's are empty.
		slots := max(2*value.Len(), 8)
		return slots * int(value.Type().Key().Size()+value.Type().Elem().Size())
	case reflect.Slice:
		element := value.Type().Elem()
		bytes = value.Cap() * int(element.Size())
		if element.Comparable() { // so it holds no slice or map
			return bytes
		}
		for i := range value.Len() {
			bytes += bytesBehind(value.Index(i))
		}
	}
	return bytes
}
