package build

import "mastery/data/schema"

// dropUnmarked leaves out the questions that await marking and have no marked answer at all, such as an essay.
// In a table of marks, a question that is blank throughout is one.
func (b *Builder) dropUnmarked() {
	log := &b.Log
	isOfMarks := b.Grader.Maximum != "" || b.Grader.HasUnmarked
	if b.Options.OutcomeOptional || b.Item.Codes == nil || log.Marks == nil && !isOfMarks {
		return
	}
	waiting, marked := make([]bool, len(b.Item.Names)), make([]bool, len(b.Item.Names))
	for row, item := range b.Item.Codes {
		waiting[item] = waiting[item] || isOfMarks || log.Marks[row].Unmarked
		marked[item] = marked[item] || log.Outcome[row] != schema.Unanswered
	}
	keep := make([]bool, log.Len())
	for row, item := range b.Item.Codes {
		keep[row] = marked[item] || !waiting[item]
	}
	b.Keep(keep, "dropped: an answer to a question that has not been marked yet")
}
