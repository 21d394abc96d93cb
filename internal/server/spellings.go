package server

import (
	"context"

	"mastery/data/schema"
	"mastery/internal/store"
)

// distinctStudents lists the students of an import, as it spells them.
func (in *Import) distinctStudents() []string {
	var students schema.Vocabulary
	for i := range in.Answers {
		students.Add(in.Answers[i].Student)
	}
	if in.Log != nil {
		for _, id := range in.Log.User.IDs.Names() {
			students.Add(id)
		}
	}
	return students.Names()
}

// keyStudents gives each history, which has its student as the import spells them, the id under which they are stored.
func (in *Import) keyStudents(ctx context.Context, to *store.Store, histories [][]store.Answer) error {
	if err := to.KeepApart(ctx, in.distinctStudents()); err != nil {
		return err
	}
	for _, history := range histories {
		for i := range history {
			history[i].Student = to.StudentID(history[i].Spelling)
		}
	}
	return nil
}

// keyLog gives a log's students their stored ids, and notes how it spelled those that differ.
func (s *Server) keyLog(log *schema.Log, spelled map[string]string) {
	stored := map[string]string{}
	for _, name := range log.User.IDs.Names() {
		if id := s.Store.StudentID(name); id != name {
			stored[name], spelled[id] = id, name
		}
	}
	log.User = log.User.Respelled(stored)
}
