package migrate

import (
	"cmp"
	"encoding/json"
	"hash/crc32"

	"mastery/internal/base/compact"
	"mastery/internal/base/sparse"
)

// SavedStudent is a saved student of format 1, which was JSON, in the terms of format 2.
type SavedStudent struct {
	// Model is the fingerprint of the model that saved it.
	Model string
	// State is as package compact stores it. It is nil if the student has been altered.
	State []byte
}

// Student converts a saved student of format 1. It reports false for any other bytes.
func Student(saved []byte) (SavedStudent, bool) {
	var stored struct {
		Version  int `json:"mastery_student"`
		Model    string
		Checksum uint32
		State    json.RawMessage
	}
	if json.Unmarshal(saved, &stored) != nil || stored.Version != 1 {
		return SavedStudent{}, false
	}
	var state student
	if crc32.ChecksumIEEE(stored.State) != stored.Checksum || json.Unmarshal(stored.State, &state) != nil {
		return SavedStudent{Model: stored.Model}, true
	}
	return SavedStudent{stored.Model, compact.Append(nil, &state)}, true
}

// These types have each field under its name in format 1, and at its place in format 2.
type (
	student struct {
		Name  string
		User  int64
		Model struct {
			History
			State  []float64
			Window struct {
				Before, Lengths []int32
				Entries         []sparse.Entry
			}
		}
		ByItem  map[int64]record `json:"by_item"`
		BySkill map[int64]record `json:"by_skill"`
	}
	record struct {
		Answers   int
		Wrong     uint64
		Suspicion float64
		Last      int
	}
	// History is exported because package compact stores only exported fields.
	History struct {
		Total                tally
		Skills, Items, Notes struct{ List []tally }
		Clock
		Group  int
		Latest [2]float32
	}
	// Clock is exported for the same reason.
	Clock struct {
		Timed            bool
		FirstTime        float64 `json:"first_time"`
		LastTime         float64 `json:"last_time"`
		Leapt            bool
		PriorTime        float64 `json:"prior_time"`
		Behind, Misdated int
	}
	tally struct {
		ID             int64
		Wins, Attempts int32
		Events         []struct {
			Time           float64
			Wins, Attempts int32
		}
		Trace trace
		Level struct {
			Logit           float64
			Answers, Spaced int32
			Time            float64
		}
		Card struct {
			Stability, Difficulty, Time float64
			Grade                       int8
		}
		Note int64
	}
	trace struct {
		Summaries [len(summaryKeys)]float32
		Answers   int32
		Time      float64
	}
)

// summaryKeys names the summaries of a trace by place. The key "last" held an array, with the next two as well.
var summaryKeys = [...]string{
	"sum", "variance", "last", "", "", "fast", "slow", "logit", "streak", "took", "pace",
	"last_slower", "mean_slower", "slow_wins", "last_response", "responses",
	"last_grade", "mean_grade", "last_lead", "fast_lead", "slow_lead", "today", "today_lead",
}

// UnmarshalJSON puts each summary at its place. One that is absent is 0.
func (t *trace) UnmarshalJSON(text []byte) error {
	var stored map[string]json.RawMessage
	err := json.Unmarshal(text, &stored)
	read := func(key string, value any) {
		if stored[key] != nil {
			err = cmp.Or(err, json.Unmarshal(stored[key], value))
		}
	}
	read("answers", &t.Answers)
	read("time", &t.Time)
	for place, key := range summaryKeys {
		if key == "last" {
			read(key, (*[3]float32)(t.Summaries[place:]))
		} else {
			read(key, &t.Summaries[place])
		}
	}
	return err
}
