package build

import (
	"cmp"
	"slices"
	"strings"

	"mastery/data/internal/dates"
	"mastery/data/internal/parse"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

// usage records what the files of a log had, for options to act on.
type usage struct {
	// matched holds the names and patterns of columns that some header has.
	matched map[string]bool
	// text, workbook and parquet are set by a file of that kind.
	text, workbook, parquet bool
	// query is set by a database that Options.Query was run on.
	query bool
}

func (u *usage) record(in *Input) {
	u.text, u.parquet, u.workbook = u.text || in.IsText(), u.parquet || in.IsParquet(), u.workbook || in.IsWorkbook()
	u.query = u.query || in.IsQuery()
	if u.matched == nil {
		u.matched = map[string]bool{}
	}
	for _, pattern := range slices.Concat(in.Options.IgnoreColumns, in.Options.ItemColumns) {
		u.matched[pattern] = u.matched[pattern] || in.header != nil && in.header.Matching(pattern) != nil
	}
}

// warnUnused warns of the options that did nothing. It passes over those that a stored model carries, and
// all of them for questions, which need not have what the training log had.
func (b *Builder) warnUnused() {
	o, f := b.Options, b.format
	if o.Stored == nil && o.OutcomeOptional {
		return
	}
	stored := cmp.Or(o.Stored, &schema.Options{})
	takes := func(flag string) bool { return slices.Contains(f.Flags, flag) }
	named := func(given, carried string) bool { return given != carried && given != "" && given != parse.None }
	listed := func(given, carried []string) bool { return len(given) > 0 && !slices.Equal(given, carried) }
	headed, long := f.Layout != Headerless, f.Layout == Long
	timed := b.Clock.Times != nil && o.TimeColumn != parse.None
	ofFormat := "on the format " + f.Name + "; leave it out, or check --format"
	for _, option := range []struct {
		flag        string
		set, usable bool
		why         string
	}{
		{"--kc", named(o.KC, stored.KC), takes("--kc"), ofFormat},
		{"--quiz", named(o.Quiz, stored.Quiz), takes("--quiz"), ofFormat},
		{"--drop-scaffolding", o.DropScaffolding && !stored.DropScaffolding, takes("--drop-scaffolding"), ofFormat},
		{"--questions", named(o.Questions, stored.Questions), takes("--questions"), ofFormat},
		{"--user-column", named(o.UserColumn, stored.UserColumn), headed, ofFormat},
		{"--item-column", named(o.ItemColumn, stored.ItemColumn), long || takes("--item-column"), ofFormat},
		{"--skill-column", named(o.SkillColumn, stored.SkillColumn), long, ofFormat},
		{"--correct-column", named(o.CorrectColumn, stored.CorrectColumn), long, ofFormat},
		{"--time-column", named(o.TimeColumn, stored.TimeColumn), long || b.Clock.Times != nil && headed, ofFormat},
		{"--duration-column", named(o.DurationColumn, stored.DurationColumn), long, ofFormat},
		{"--after", listed(o.After, stored.After) && o.After[0] != parse.None, long, ofFormat},
		{"--item-columns", listed(o.ItemColumns, stored.ItemColumns), f.Layout == Wide, ofFormat},
		{"--pass-mark", o.PassMark != stored.PassMark && o.PassMark != 0, b.Grader.HasScores() || !f.HomeMade && !f.Fixed,
			"where no outcome is a score; leave it out"},
		{"--key", named(o.Key, stored.Key), b.usedKey != nil, "where no column holds the options chosen; leave it out, " +
			"or name that column with --correct-column"},
		{"--correct-values", listed(o.CorrectValues, stored.CorrectValues), f.HomeMade, ofFormat},
		{"--no-response", listed(o.NoResponse, stored.NoResponse), f.HomeMade, ofFormat},
		{"--skill-separator", named(o.SkillSeparator, stored.SkillSeparator), b.Skills.Codes != nil,
			"without a column of skills; name one with --skill-column"},
		{"--time-unit", named(o.TimeUnit, stored.TimeUnit), timed && b.Clock.Kind == dates.Numbers && !f.Fixed,
			"where no time is a number; leave it out, or check --time-column"},
		{"--date-order", named(o.DateOrder, stored.DateOrder), timed && b.Clock.Ordered(),
			"where no date is written as 01/02/2024 is; leave it out, or check --time-column"},
		{"--time-zone", named(o.TimeZone, stored.TimeZone), timed && b.Clock.HasZone(),
			"where no time is a moment; leave it out, or check --time-column"},
		{"--day-starts", named(o.DayStarts, stored.DayStarts), timed, "without times; leave it out, or check --time-column"},
		{"--sheet", named(o.Sheet, stored.Sheet), b.usage.workbook, "on a file that is no workbook; leave it out"},
		{"--query", named(o.Query, stored.Query), b.usage.query, "on a file that is no database; leave it out"},
		{"--encoding", named(o.Encoding, stored.Encoding), b.usage.text, "on a file that is not text; leave it out"},
	} {
		if option.set && !option.usable {
			b.Warn("%s has no effect %s", option.flag, option.why)
		}
	}
	isOrdered := b.Log.Time != nil || b.Log.Rank != nil || strings.Contains(usertext.Key(o.Query), "orderby")
	if b.usage.query && long && !isOrdered {
		b.Warn("the rows have no times, and a database keeps them in no order; add ORDER BY to --query")
	}
	b.warnUnmatched("--ignore-columns", o.IgnoreColumns, stored.IgnoreColumns)
	if f.Layout == Wide {
		b.warnUnmatched("--item-columns", o.ItemColumns, stored.ItemColumns)
	}
}

func (b *Builder) warnUnmatched(flag string, patterns, carried []string) {
	for _, pattern := range patterns {
		if !b.usage.matched[pattern] && !slices.Contains(carried, pattern) {
			b.Warn("%s %s matches no column; check its spelling", flag, usertext.Quote(strings.TrimSpace(pattern)))
		}
	}
}
