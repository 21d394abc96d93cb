package schema

// Select returns some rows of the log, in the order given, with the same vocabularies.
func (l *Log) Select(rows []int32) *Log {
	sets := func(column *SetColumn) *SetColumn {
		if column == nil {
			return nil
		}
		part := *column
		part.Codes = pick(column.Codes, rows)
		return &part
	}
	numbers := func(column *NumberColumn) *NumberColumn {
		if column == nil {
			return nil
		}
		return &NumberColumn{Name: column.Name, Values: pick(column.Values, rows)}
	}
	part := *l
	part.User, part.Item, part.Skills = l.User.picked(rows), l.Item.picked(rows), sets(l.Skills)
	part.Outcome, part.Withheld, part.Fold = pick(l.Outcome, rows), pick(l.Withheld, rows), pick(l.Fold, rows)
	part.Time, part.Rank, part.Joined = pick(l.Time, rows), pick(l.Rank, rows), pick(l.Joined, rows)
	part.Unscored, part.Undated = pick(l.Unscored, rows), pick(l.Undated, rows)
	part.Discounted, part.Copy = pick(l.Discounted, rows), pick(l.Copy, rows)
	part.Offsets, part.Marks = pick(l.Offsets, rows), pick(l.Marks, rows)
	part.Discrete, part.Continuous = nil, nil
	for _, side := range l.Discrete {
		part.Discrete = append(part.Discrete, sets(side))
	}
	for _, side := range l.Continuous {
		part.Continuous = append(part.Continuous, numbers(side))
	}
	part.Facts = Facts{Duration: numbers(l.Facts.Duration), Grade: numbers(l.Facts.Grade), Note: sets(l.Facts.Note)}
	for _, column := range l.Facts.After {
		part.Facts.After = append(part.Facts.After, sets(column))
	}
	return &part
}

func pick[T any](column []T, rows []int32) []T {
	if column == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = column[row]
	}
	return picked
}
