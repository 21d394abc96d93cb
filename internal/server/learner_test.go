package server

import "testing"

func TestItemsStillLearnAfterAChangeBeforeAnyAnswer(t *testing.T) {
	onBoth(t, Config{}, func(t *testing.T, a, _ *running) {
		answer := sample[len(sample)-1]
		answer.Time = answer.Time.AddDate(0, 0, 1)
		question := answer
		question.Student, question.Time = "other", answer.Time.AddDate(0, 0, 1)
		a.ask(question)
		a.expect(200, "", "PUT /v1/items/halves", `{"skills":["k1"]}`)
		before := a.ask(question)[0]
		answer.Correct = false
		a.post(answer)
		if after := a.ask(question)[0]; !(after < before) {
			t.Errorf("another student's wrong answer took p from %v to %v", before, after)
		}
	})
}
