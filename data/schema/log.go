// Package schema has the types of package data without its file readers, for programs that hold their logs in memory.
package schema

import "slices"

// Outcome is the result of one answer.
type Outcome int8

// The outcomes. Wrong and Correct are also the labels 0 and 1.
const (
	Unanswered Outcome = iota - 1
	Wrong
	Correct
)

// MaxRows is the most rows in a log.
const MaxRows = 2_000_000_000

// Log holds answers as columns, in the order of the file. Optional columns are nil when absent.
type Log struct {
	// Source names the file, for messages.
	Source string
	// Paths are the files that were read, by which a run finds its log again. A URL has no password here.
	Paths []string
	// Format names the layout that the file was read as.
	Format string

	// User says who answered.
	User IDColumn
	// Anonymous is set where the file names no students: its ids are then positions in the
	// file, and its students are distinct from those of every other log.
	Anonymous bool
	// Item says what was asked. A file with skills alone has each set of skills as an item.
	Item IDColumn
	// Skills is optional, and a row's set may be empty.
	Skills *SetColumn
	// Outcome has a value for every row.
	Outcome []Outcome

	// Withheld optionally marks outcomes that score predictions but feed no history.
	Withheld []bool
	// Unscored optionally marks outcomes that feed the history, but are neither learned from nor scored.
	Unscored []bool
	// Discounted optionally marks answers that are predicted, but neither learned from nor scored. Copy marks those of
	// them that repeat an earlier row, and so feed no history either. Training's guards set both.
	Discounted, Copy []bool
	// Time is optional, in seconds, and orders each student's answers.
	Time []float64
	// Undated optionally marks the rows of students who have no time at all, in a log that has times. Their Time is 0.
	Undated []bool
	// Offsets optionally has the seconds east of UTC that each row's time named, or NoOffset.
	Offsets []int32
	// Rank optionally orders each student's answers where there is no Time.
	Rank []int64
	// Joined optionally marks rows answered at once with the row before them, as the tokens of
	// an exercise are. Joined rows share their student, Time and Rank.
	Joined []bool
	// Fold optionally gives the cross-validation fold that the file assigns, or -1.
	Fold []int8

	// Discrete and Continuous are the side columns.
	Discrete   []*SetColumn
	Continuous []*NumberColumn

	// Facts are known only after each answer, and tell a model of earlier answers alone.
	Facts Facts

	// Quizzes are optional, and Marks then places each row in one.
	Quizzes []Quiz
	Marks   []Mark

	// Names are those that the file gives beside its ids.
	Names Names

	// Hints say what the log needs, so that no other code asks for its format.
	Hints Hints
	// Settled holds the options that the log was read with, and what it showed of its skills and its times.
	// Later files of the same source should be read with them.
	Settled Options

	// Roles says which columns of the file were read as what.
	Roles []Role
	// Changes counts the rows of the file that were merged or dropped.
	Changes []Change
	// Warnings are doubts about how the file was read, each with its remedy. Show them to the user.
	Warnings []string
}

// Facts describe answers. Each is optional.
type Facts struct {
	// Duration is the time that an answer took, in any one unit. A value that is not above 0 is unknown.
	Duration *NumberColumn
	// Grade is 1 to 4 for Anki's Again, Hard, Good and Easy, or NaN.
	Grade *NumberColumn
	// Note has the one note that a card was made from, or none. Cards of one note are siblings.
	Note *SetColumn
	// After has columns such as the option chosen or the hints taken, with at most one value for an answer.
	After []*SetColumn
}

// Find returns the column of After with that name, or nil.
func (f Facts) Find(name string) *SetColumn {
	if i := slices.IndexFunc(f.After, func(c *SetColumn) bool { return c.Name == name }); i >= 0 {
		return f.After[i]
	}
	return nil
}

// Numbers lists the columns of numbers that are present.
func (f Facts) Numbers() []*NumberColumn {
	return slices.DeleteFunc([]*NumberColumn{f.Duration, f.Grade}, func(c *NumberColumn) bool { return c == nil })
}

// Sets lists the columns of ids that are present.
func (f Facts) Sets() []*SetColumn {
	return slices.DeleteFunc(append([]*SetColumn{f.Note}, f.After...), func(c *SetColumn) bool { return c == nil })
}

// Hints are what a reader knows of a kind of log. The zero value suits most.
type Hints struct {
	// Features names the set of features for the models that have no default of their own.
	Features string
	// AfterAnswer names columns that are known only after the answer, though their names do not say so.
	AfterAnswer []string
	// Caveats maps a side column that is each answer's own duration to what a run must say if it reads it. Only the set
	// of Features does, since the format's task defines it so. For all others it is Facts.Duration.
	Caveats map[string]string
	// OptionalSides is set where no user asked for the side columns, so that a model may leave them out unremarked.
	OptionalSides bool
	// ItemsAreSkills is set where the file has no items, so that each is named by its skills.
	ItemsAreSkills bool
	// Items are those that the file describes beside its answers. Training takes them if it is given no item table.
	Items []Item
	// Catalogue has the items of a server's export as they were stored, from which Items are made for training.
	Catalogue []ServedItem
	// ItemOrder lists the items of a wide table from left to right.
	ItemOrder []string
	// Days are the learner's, by the file and the options. Log.DaysOf adds the zones of the times themselves.
	Days Days
	// Inactive has the items that are never due, as suspended and deleted cards are not. It is nil if the log cannot tell.
	// Unlearned has the cards whose first steps of learning the log lacks.
	Inactive, Unlearned map[string]bool
}

// Role says where in a file one part of an answer was found.
type Role struct {
	Name   string `json:"role"`
	Column string `json:"column"`
}

// Change counts the rows that were merged or dropped for one reason.
type Change struct {
	Rows   int    `json:"rows"`
	Reason string `json:"reason"`
}

// Len returns the number of rows.
func (l *Log) Len() int { return len(l.Outcome) }
