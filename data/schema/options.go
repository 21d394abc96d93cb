package schema

// Options says how a log is read. The zero value recognises everything by content.
// Column names match whatever their case, spaces and punctuation.
type Options struct {
	// Format is one of data.Formats.
	Format string `json:"format,omitempty"`
	// Encoding names the text encoding, if it is not UTF-8 and has no byte-order mark.
	Encoding string `json:"encoding,omitempty"`
	// Sheet names the sheet of a workbook.
	Sheet string `json:"sheet,omitempty"`
	// Query is the SELECT that gives the rows of a log which is a postgres:// URL or an SQLite file.
	Query string `json:"query,omitempty"`

	// These name the columns, where their names are not the usual ones. Each may be "none".
	UserColumn    string `json:"user_column,omitempty"`
	ItemColumn    string `json:"item_column,omitempty"`
	SkillColumn   string `json:"skill_column,omitempty"`
	CorrectColumn string `json:"correct_column,omitempty"`
	TimeColumn    string `json:"time_column,omitempty"`
	// ItemColumns are the items of a wide table, by name or by a pattern such as "Q*".
	ItemColumns []string `json:"item_columns,omitempty"`
	// IgnoreColumns, which may be patterns too, are read as if they were not there.
	IgnoreColumns []string `json:"ignore_columns,omitempty"`

	// Discrete and Continuous name the side columns to load. SLAM loads all of a kind if none is named.
	Discrete   []string `json:"discrete,omitempty"`
	Continuous []string `json:"continuous,omitempty"`
	// DurationColumn and After name the columns of Log.Facts, in place of those that a format supplies. Each may be "none".
	DurationColumn string   `json:"duration_column,omitempty"`
	After          []string `json:"after,omitempty"`

	// SkillSeparator parts the skills in a cell. It may be "none".
	SkillSeparator string `json:"skill_separator,omitempty"`
	// PassMark, unless it is 0, is the lowest score that counts as correct.
	PassMark float64 `json:"pass_mark,omitempty"`
	// CorrectValues, if there are any, are the cells that mark a right answer. All other filled ones are wrong.
	CorrectValues []string `json:"correct_values,omitempty"`
	// NoResponse lists the codes of a question that was not answered. With "none", every number is a score.
	NoResponse []string `json:"no_response,omitempty"`
	// Key is the path of a file with each item's right answer, by which a table of chosen options is marked.
	Key string `json:"key,omitempty"`
	// RightAnswers is such a key in memory, by item, for a table that has none of its own. Log.Settled has
	// it in place of Key, so that a run does not need the file.
	RightAnswers map[string]string `json:"right_answers,omitempty"`
	// DateOrder is "dmy", "mdy" or "ymd", for dates such as 01/02/03.
	DateOrder string `json:"date_order,omitempty"`
	// TimeZone, such as "Europe/Paris" or "+05:30", is that of dates that name no zone or an ambiguous one, and
	// that in which the days of flashcards are counted. The default is the file's own, or else UTC.
	TimeZone string `json:"time_zone,omitempty"`
	// DayStarts, such as "4" or "04:30", is the hour at which those days begin. The default is the file's own, or else 0.
	DayStarts string `json:"day_starts,omitempty"`
	// TimeUnit is that of times given as numbers: "days", "s", "ms", "us" or "ns".
	TimeUnit string `json:"time_unit,omitempty"`

	// Quiz goes before the numbers of a quiz's questions, and so makes one quiz of all the files. It may be NoQuiz or
	// QuizByFile. By default each quiz is known by its first attempt.
	Quiz string `json:"quiz,omitempty"`
	// KC names the skill model of a DataShop export.
	KC string `json:"kc,omitempty"`
	// Questions is the path of EdNet's or Riiid's questions.csv, if it is not beside the log.
	Questions string `json:"questions,omitempty"`
	// DropNoSkill drops the answers that have no skill.
	DropNoSkill bool `json:"drop_no_skill,omitempty"`
	// DropScaffolding drops the scaffolding rows of an ASSISTments export.
	DropScaffolding bool `json:"drop_scaffolding,omitempty"`

	// Decided, if set, is what an earlier log of the same source showed. The reader follows it, and does not judge again.
	Decided *Decisions `json:"decided,omitempty"`
	// IsStored, if set, reports whether a run holds an id spelled just so. Two such spellings are never merged.
	IsStored func(kind IDKind, id string) bool `json:"-"`

	// OutcomeOptional accepts a file without outcomes, as questions.
	OutcomeOptional bool `json:"-"`
	// Folds reads the column "fold" of any table into Log.Fold. Otherwise only pyKT's is read.
	Folds bool `json:"-"`
	// Quizzes fills Log.Quizzes with a quiz for each file, whatever its format. Otherwise only exports of quizzes do.
	Quizzes bool `json:"-"`
	// Stored, if set, are the options of an earlier log that these were copied from. No warning says that
	// one of those has no effect.
	Stored *Options `json:"-"`
	// MaxBytes, unless it is 0, refuses a log whose columns would take more memory, before they do.
	MaxBytes int64 `json:"-"`
	// OnExported, if set, is offered each row of the server's export. The log leaves out those that it takes.
	OnExported func(header []string, cells [][]byte) (isTaken bool, err error) `json:"-"`
	// Progress is called often with the bytes read so far, and the file's size or else -1.
	Progress func(read, size int64) `json:"-"`
}

// Decisions are what a reader makes of whole columns, where a later and smaller file might suggest otherwise.
type Decisions struct {
	// SkillsFirst says that a student's block of lines has the skills above the items.
	SkillsFirst bool `json:"skills_first,omitempty"`
	// Ranges says that 1:3 stands for the skills 1, 2 and 3.
	Ranges bool `json:"ranges,omitempty"`
	// NoWaves keeps the file's order, whatever a column of waves says.
	NoWaves bool `json:"no_waves,omitempty"`
	// ExactIDs makes each spelling an id of its own.
	ExactIDs bool `json:"exact_ids,omitempty"`
}

// ExportMark begins the name of the last column of the server's export. The rest of that name gives the other columns'
// roles, as a URL's query does.
const ExportMark = "mastery?"
