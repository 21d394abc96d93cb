// Package xapi reads the answers among xAPI statements, as a learning record store exports them.
package xapi

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"mastery/data/internal/build"
	"mastery/data/internal/header"
	"mastery/data/internal/parse"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// Format is that of statements, as JSON or as a table whose columns are named as in actor.mbox.
var Format = build.Format{Name: "xapi", Recognise: build.ByHeader(recognise), Read: build.AsTable(setUp)}

func recognise(h *header.Header, o schema.Options) bool {
	isActor := func(key string) bool { return strings.HasPrefix(strings.TrimPrefix(key, "statement"), "actor") }
	return o.CorrectColumn == "" && slices.ContainsFunc(h.Keys, isActor) &&
		(h.Has("verbid objectid") || h.Has("statementverbid statementobjectid"))
}

// history is what the statements of all the files have said of each other.
type history struct {
	// rows has each answer's place in the log, by its statement's id.
	rows   map[string]int
	voided []string
	// homes has the system in which each account's name was first seen.
	homes map[string]string
}

func setUp(t *build.Table) error {
	find := func(key string) int { return t.First("statement" + key + " " + key) } // Learning Locker wraps them
	id, verb, object, kind := find("id"), find("verbid"), find("objectid"), find("objectdefinitioninteractiontype")
	if verb == header.Absent || object == header.Absent {
		return t.Missing("verb.id and object.id of xAPI statements", "check --format")
	}
	agent := []int{find("actormbox"), find("actoraccountname"), find("actoropenid"), find("actormboxsha1sum")}
	result := build.Result{
		Success: find("resultsuccess success"), Share: find("resultscorescaled"),
		Earned: find("resultscoreraw"), Lowest: find("resultscoremin"), Highest: find("resultscoremax"),
	}
	isAbsent := func(column int) bool { return column == header.Absent }
	home, name := find("actoraccounthomepage"), []int{find("actorname")}
	times := slices.DeleteFunc([]int{find("timestamp"), find("stored")}, isAbsent)
	title := slices.IndexFunc(t.Keys, func(key string) bool { return strings.Contains(key, "objectdefinitionname") })
	if duration := find("resultduration"); duration != header.Absent && !t.Sampled(duration, parse.IsMissing) {
		t.Supply(build.Duration, "duration", duration)
	}
	c := &t.Columns
	if c.Item = object; len(times) > 0 {
		c.Time = times[0]
	}
	c.Student = t.Derive("the actor's address, or else account", "")
	c.Outcome = t.Derive("result.success, or else a full result.score, of each question answered", "")
	seen := build.Shared[history](t.Builder)
	if t.Settle = seen.dropVoided; seen.rows == nil {
		seen.rows, seen.homes = map[string]int{}, map[string]string{}
	}
	t.Rewrite = func(cells [][]byte) error {
		did := strings.ToLower(string(cells[verb][bytes.LastIndexAny(cells[verb], "/#")+1:]))
		statement, interaction := string(header.CellAt(cells, id)), string(header.CellAt(cells, kind))
		marks, possible := t.MarksOf(result, cells)
		student := seen.studentOf(cells, agent, home)
		isAnswer := did == "answered" || did == "responded"
		switch _, isRepeat := seen.rows[statement]; {
		case did == "voided":
			seen.voided = append(seen.voided, string(cells[object]))
			t.Count(1, "dropped: a statement that voids another")
		case !isAnswer:
			t.Count(1, "dropped: no answer to one question, but "+usertext.Quote(cmp.Or(did, "no verb")))
		case interaction == "compound": // as H5P says
			t.Count(1, "dropped: the result of a set of questions")
		case marks == nil && !t.Options.OutcomeOptional:
			t.Count(1, "dropped: an answer with neither success nor a score")
		case isRepeat && statement != "":
			t.Count(1, "dropped: a statement that came before")
		case student == nil && t.Options.UserColumn == "":
			t.Count(1, "dropped: an answer by a group, or by nobody")
		default:
			seen.rows[statement] = t.Log.Len()
			build.TakeFirstFilled(cells, times)
			t.NameStudent(student, cells, name)
			t.NameItem(cells[object], header.CellAt(cells, title))
			return t.AddOutOf(cells, marks, possible, student)
		}
		return nil
	}
	return nil
}

// studentOf returns the first id that an actor has. One name in two systems is two accounts.
func (h *history) studentOf(cells [][]byte, ids []int, homePage int) []byte {
	for _, column := range ids {
		id := bytes.TrimPrefix(header.CellAt(cells, column), []byte("mailto:"))
		if len(id) == 0 {
			continue
		}
		if home := strings.TrimSuffix(string(header.CellAt(cells, homePage)), "/"); home != "" {
			if h.homes[string(id)] = cmp.Or(h.homes[string(id)], home); h.homes[string(id)] != home {
				return []byte(string(id) + " (" + home + ")")
			}
		}
		return id
	}
	return nil
}

func (h *history) dropVoided(b *build.Builder) error {
	keep := slices.Repeat([]bool{true}, b.Log.Len())
	for _, statement := range h.voided {
		if row, ok := h.rows[statement]; ok {
			keep[row] = false
		}
	}
	b.Keep(keep, "dropped: an answer that was voided")
	return nil
}
