package table

import (
	"encoding/base64"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
)

// arrowNote is what a frame knew of a column, and Parquet has no type for. pandas, Polars and R store it beside the rows.
type arrowNote struct {
	// unit is that of a duration, or 0.
	unit time.Duration
	// isTimestamp is set for moments, whose zone is nil if they have none.
	isTimestamp bool
	zone        *time.Location
}

// The places of fields in the tables of Arrow's Message.fbs and Schema.fbs, and the numbers of two of its types.
const (
	messageHeader, schemaFields               = 8, 6
	fieldTypeNumber, fieldType, fieldChildren = 8, 10, 14
	durationUnit, timestampZone               = 4, 6
	arrowTimestamp, arrowDuration             = 10, 18
)

// arrowNotes returns a note for each column of a file. They are blank unless it has an Arrow schema that fits them.
func arrowNotes(stored *parquet.File) []arrowNote {
	blank := make([]arrowNote, len(stored.Schema().Columns()))
	encoded, _ := stored.Lookup("ARROW:schema")
	message, err := base64.StdEncoding.DecodeString(encoded)
	const prefix = 8 // a marker, and the length
	if err != nil || len(message) <= prefix || message[0] != 0xff {
		return blank
	}
	root := flatbuffers.Table{Bytes: message[prefix:], Pos: flatbuffers.GetUOffsetT(message[prefix:])}
	walk := arrowWalk{fieldsLeft: len(message)}
	walk.visit(tableAt(root, messageHeader), schemaFields)
	if len(walk.notes) != len(blank) {
		return blank
	}
	return walk.notes
}

// arrowWalk collects the notes of the fields that have no children, which are Parquet's columns.
type arrowWalk struct {
	notes []arrowNote
	// fieldsLeft ends the walk of a damaged schema, whose fields may hold themselves.
	fieldsLeft int
}

// visit walks the fields that a table lists at a place, and returns their number.
func (w *arrowWalk) visit(parent flatbuffers.Table, place flatbuffers.VOffsetT) (fields int) {
	list := flatbuffers.UOffsetT(parent.Offset(place))
	if list == 0 {
		return 0
	}
	for ; fields < parent.VectorLen(list) && w.fieldsLeft > 0; fields++ {
		w.fieldsLeft--
		entry := parent.Vector(list) + flatbuffers.UOffsetT(fields*flatbuffers.SizeUOffsetT)
		field := flatbuffers.Table{Bytes: parent.Bytes, Pos: parent.Indirect(entry)}
		if w.visit(field, fieldChildren) == 0 {
			w.notes = append(w.notes, noteOf(field))
		}
	}
	return fields
}

func noteOf(field flatbuffers.Table) (note arrowNote) {
	switch field.GetByteSlot(fieldTypeNumber, 0) {
	case arrowDuration:
		duration := tableAt(field, fieldType)
		units := []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}
		note.unit = units[duration.GetInt16Slot(durationUnit, 1)]
	case arrowTimestamp:
		timestamp := tableAt(field, fieldType)
		note.isTimestamp = true
		if at := timestamp.Offset(timestampZone); at != 0 {
			note.zone = zoneNamed(timestamp.String(timestamp.Pos + flatbuffers.UOffsetT(at)))
		}
	}
	return note
}

func tableAt(parent flatbuffers.Table, place flatbuffers.VOffsetT) (child flatbuffers.Table) {
	parent.Union(&child, flatbuffers.UOffsetT(parent.Offset(place)))
	return child
}

// zoneNamed returns the zone of a name or an offset, UTC for one that is not known, and nil for none.
func zoneNamed(name string) *time.Location {
	if name == "" {
		return nil
	}
	if offset, err := time.ParseInLocation("-07:00", name, time.UTC); err == nil {
		return offset.Location()
	}
	if zone, err := time.LoadLocation(name); err == nil {
		return zone
	}
	return time.UTC
}
