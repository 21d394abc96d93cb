package server

import (
	"context"
	"math"
	"time"

	"mastery/internal/features/timeline"
	"mastery/internal/store"
	"mastery/internal/tutor"
)

// parseTime returns the zero time for one that is left out or is "now". It keeps the microseconds.
func parseTime(location string, text *string) (time.Time, error) {
	if text == nil || *text == "now" {
		return time.Time{}, nil
	}
	t, err := time.Parse(time.RFC3339, *text)
	if err != nil {
		return t, invalid(location, "write now, or a time such as 2025-03-19T16:43:41Z; in a URL, write %%2B for a +")
	}
	return t.Truncate(time.Microsecond), checkTime(location, &t)
}

// When is the time of a request that has no body. It is exported so that requests which embed it have its parameter.
type When struct {
	Time string `query:"time" doc:"RFC 3339, or now, which is the default"`
}

func (w When) parse() (time.Time, error) {
	if w.Time == "" {
		return time.Time{}, nil
	}
	return parseTime("query.time", &w.Time)
}

// orNow turns the zero time into the student's present. That is never before their last answer, whose sender's clock
// may run fast. It stays zero, which means their last answer, if their times count from the start of a course.
func orNow(t time.Time, student *tutor.Student) time.Time {
	if !t.IsZero() {
		return t
	}
	now, last := time.Now(), student.LastBelieved()
	switch {
	case math.IsNaN(last):
		return now
	case !timeline.IsDate(last):
		return time.Time{}
	case last > timeline.Seconds(now):
		return time.UnixMicro(int64(math.Round(last * 1e6)))
	}
	return now
}

// arrival returns the time for a student's undated answers. One whose times count from the start of a course keeps
// that clock, on which no time is known to have passed since their last answer.
func (s *Server) arrival(student string) (time.Time, error) {
	now := time.Now().UTC().Truncate(time.Microsecond)
	if !s.models.current.Load().HasOwnClock {
		return now, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), store.Timeout)
	defer cancel()
	last, err := s.Store.LastTime(ctx, student)
	if last.IsZero() || timeline.IsDate(timeline.Seconds(last)) {
		return now, err
	}
	return last, err
}
