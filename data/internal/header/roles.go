package header

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mastery/data/internal/parse"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// Usual lists the keys that a role's column goes by, in tiers. A tier counts only if no
// column has a name of an earlier one.
type Usual struct {
	Role, Flag string
	Tiers      []string
}

// The usual names of each role.
var (
	Student = Usual{"student", "--user-column", []string{
		"user userid uid student studentid anonstudentid learner learnerid stuid respondent respondentid",
		"person personid examinee examineeid participant participantid respondent respondentid candidate " +
			"username studentname subjectid",
	}}
	Item = Usual{"item", "--item-column", []string{
		"item itemid question questionid problem problemid exercise exerciseid qid",
		"itemname problemname questionname exercisename task taskid contentid card cardid",
	}}
	Skills = Usual{"skills", "--skill-column", []string{
		"skill skills skillid skillids kc kcs kcid concept concepts conceptid conceptids knowledgecomponent",
		"skillname skillnames kcname conceptname",
		"tag tags topic topics topicid",
	}}
	Outcome = Usual{"outcome", "--correct-column", []string{
		"correct iscorrect correctness answeredcorrectly outcome correctfirstattempt success",
		"score result label response resp answer right passed grade",
	}}
	Time = Usual{"time", "--time-column", []string{
		"timestamp timestamps timestampms timestamputc ts datetime unixtime answeredat dateanswered submittedat",
		"createdat starttime startedat eventtime",
		"date",
		"time timems",
	}}
)

// KnownKeys are the names that mark a row as the header.
var KnownKeys = func() map[string]bool {
	known := map[string]bool{}
	names := "orderid stepname responses questions cid ease reviewtime reviewrating useranswer correctanswer " +
		"logid sequenceid dayoffset totalscore surname emailaddress startedon timetaken sisid sectionid ncorrect nincorrect"
	names += " completiontime"
	for _, usual := range []Usual{Student, Item, Skills, Outcome, Time} {
		names += " " + usual.AllKeys()
	}
	for name := range strings.FieldsSeq(names) {
		known[name] = true
	}
	return known
}()

// KnownColumn returns a test of whether a name is a usual one or one that the options give.
func KnownColumn(o schema.Options) func(name string) bool {
	var given []string
	for _, name := range []string{o.UserColumn, o.ItemColumn, o.SkillColumn, o.CorrectColumn, o.TimeColumn} {
		if usertext.Key(name) != "" && name != parse.None {
			given = append(given, usertext.Key(name))
		}
	}
	return func(name string) bool {
		if len(name) > 200 {
			return false
		}
		name = usertext.Key(name)
		return KnownKeys[name] || slices.Contains(given, name)
	}
}

// AllKeys returns the keys of every tier, parted by spaces.
func (u Usual) AllKeys() string { return strings.Join(u.Tiers, " ") }

// IsSide reports whether the user names the column with this key as a side column or a fact.
func IsSide(o schema.Options, key string) bool {
	named := func(name string) bool { return usertext.Key(name) == key }
	return slices.ContainsFunc(o.Discrete, named) || slices.ContainsFunc(o.Continuous, named) ||
		slices.ContainsFunc(o.After, named) || o.DurationColumn != "" && named(o.DurationColumn)
}

// IsIndexKey reports whether a key is that of the column of row numbers that pandas and R write.
func IsIndexKey(key string) bool { return key == "" || key == "unnamed0" || key == "index" }

// Find returns the column of a role: the one given, or else the one with a usual name, or absent.
func (h *Header) Find(usual Usual, given string) (int, error) {
	if given == parse.None {
		return Absent, nil
	} else if given != "" {
		return h.Named(given, usual.Flag)
	}
	for _, tier := range usual.Tiers {
		if columns := h.All(tier); len(columns) > 0 {
			return h.One(usual, h.preferID(columns))
		}
	}
	return Absent, nil
}

// preferID drops question from the candidates if question_id is one, since it is then the text of the same thing.
func (h *Header) preferID(columns []int) []int {
	present := map[string]bool{}
	for _, column := range columns {
		present[h.Keys[column]] = true
	}
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return present[h.Keys[column]+"id"] })
}

// One returns the only candidate for a role.
func (h *Header) One(usual Usual, candidates []int) (int, error) {
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	return Absent, fmt.Errorf("%s: the columns %s could each be the %s; choose one with %s",
		h.Rows.Name, usertext.List(h.NamesOf(candidates)), usual.Role, usual.Flag)
}

// MissingRole returns the error for a table with no column for a role.
func (h *Header) MissingRole(usual Usual) error {
	return h.Missing(usual.Role+" column", fmt.Sprintf("call it %q in the header, or name it with %s",
		strings.Fields(usual.Tiers[0])[0], usual.Flag))
}

// FlagFor spells the flag that gives a role to a column. A name that a shell would rewrite is given by its key.
func (h *Header) FlagFor(usual Usual, column int) string {
	name := h.Names[column]
	if !plainName.MatchString(name) {
		name = h.Keys[column]
	}
	return fmt.Sprintf("%s %s", usual.Flag, name)
}

var plainName = regexp.MustCompile(`^\w[\w.-]{0,59}$`)
