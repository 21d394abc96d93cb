package guard

import (
	"regexp"
	"slices"
	"strings"

	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// afterAnswer lists columns that describe the answer, not the question, as usertext.Key writes their names.
var afterAnswer = strings.Fields(
	// ASSISTments
	"attemptcount hintcount firstaction msfirstresponse overlaptime answerid answertext bottomhint " +
		// DataShop and KDD Cup
		"firstattempt correctfirstattempt incorrects hints corrects correcttransactiontime stependtime " +
		// EdNet, Riiid, pyKT and Anki
		"useranswer reviewrating ease ivl factor " +
		// and in general
		"attempts hintsused")

const timeUnit = `(in)?(ms|secs?|seconds|millis|milliseconds)`

var (
	// durationName matches the usual names of the time that an answer took, with or without a unit.
	durationName = regexp.MustCompile(`duration|latency|elapsed|dwell|timeon(task|item|question|problem|page)|` +
		`(response|reaction|answer|answering|solve|solving|solution|think|thinking|completion|use|spent|cost|work)(time|ms|sec|millis|speed)|` +
		`(time|ms|secs?|seconds|minutes)(taken|spent|used|cost|to(answer|respond|solve|complete|first))|` +
		`^(log)?(rt|took|taken|spent|timeper(item|question|problem)|(total|processing|resp|ans|item|question|problem|task|step|attempt)time)` +
		`(s|` + timeUnit + `)?$|^(time|reviewtime)?` + timeUnit + `$`)
	// otherDuration matches the names of spans that are known before the answer.
	otherDuration = regexp.MustCompile(`prior|prev|last|lag|since|before|history|mean|avg|average|median|usual|typical|` +
		`expected|limit|allowed|max|cumul|sofar|session|video|audio|days`)
)

// isNamedAfterAnswer reports whether a column's name says that it is known only after the answer.
func isNamedAfterAnswer(log *schema.Log, name string) bool {
	key := usertext.Key(name)
	return slices.Contains(afterAnswer, key) || slices.Contains(log.Hints.AfterAnswer, key)
}

func isNamedDuration(name string) bool {
	key := usertext.Key(name)
	return durationName.MatchString(key) && !otherDuration.MatchString(key)
}
