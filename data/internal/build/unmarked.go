package build

import "mastery/data/schema"

// dropUnmarked leaves out of a table of marks the questions that have none at all, such as an essay that awaits marking.
// An export of a quiz keeps them, since its Marks tell them from blanks.
func (b *Builder) dropUnmarked() {
	log := &b.Log
	isOfMarks := b.Grader.Maximum != "" || b.Grader.HasUnmarked
	if !isOfMarks || b.Options.OutcomeOptional || b.Item.Codes == nil {
		return
	}
	marked := make([]bool, len(b.Item.Names))
	for row, item := range b.Item.Codes {
		marked[item] = marked[item] || log.Outcome[row] != schema.Unanswered
	}
	keep := make([]bool, log.Len())
	for row, item := range b.Item.Codes {
		keep[row] = marked[item]
	}
	b.Keep(keep, "dropped: an answer to a question that has not been marked yet")
}
