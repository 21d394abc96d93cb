package format

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mastery/data/internal/table"
	"mastery/data/schema"
)

// Read reads one log.
func Read(path string, options Options) (*Log, error) { return ReadAll([]string{path}, options) }

// ReadAll reads the files of one log. They fill the same columns, so the result is that of one long file.
func ReadAll(paths []string, options Options) (*Log, error) {
	if len(paths) == 0 {
		return nil, errors.New("there is no log to read")
	}
	if err := options.Validate(); err != nil {
		return nil, err
	}
	return newBuilder(sourceOf(paths), options).readAll(paths)
}

func (b *builder) readAll(paths []string) (*Log, error) {
	b.severalPaths = len(paths) > 1
	for i, path := range paths {
		if slices.Contains(paths[:i], path) {
			b.warn("%s is given twice, so its rows are too; give it once", path)
		}
		b.path = path
		if err := table.Walk(path, b.options.fileOptions(), b.readFile); err != nil {
			return nil, err
		}
	}
	return b.finish()
}

// sourceOf names the files of a log for messages.
func sourceOf(paths []string) string {
	if len(paths) > 3 {
		return fmt.Sprintf("%s and %d more files", paths[0], len(paths)-1)
	}
	names := slices.Clone(paths)
	if at := slices.Index(names, table.Stdin); at >= 0 {
		names[at] = "standard input"
	}
	return strings.Join(names, " and ")
}

// readFile adds the rows of a file to the log.
func (b *builder) readFile(file *table.File) error {
	// A folder or an archive may hold the parts of a Parquet data set, or EdNet's file for each student.
	if !file.IsParquet() && !isEdNetStudent(file.Name) {
		if err := file.Alone(); err != nil {
			return err
		}
	}
	in := &input{File: file, options: b.options}
	if len(file.Members) > 1 && isEdNetStudent(file.Name) {
		in.options.Format = formatEdNet
	}
	chosen := chooseFormat(in)
	if in.err != nil {
		return in.err
	}
	rows := b.log.Len()
	if rows == 0 {
		b.firstFile, b.format, b.log.Format = file.Name, chosen, chosen.name
	} else if chosen.name != b.log.Format {
		return fmt.Errorf("%s has the format %s and %s has %s; give files of one format",
			b.firstFile, b.log.Format, file.Name, chosen.name)
	}
	b.files++
	b.clock.sizes.where, b.grader.where = in.place, in.place
	if !isHomeMade(chosen.name) {
		b.grader.correct, b.grader.noResponse = nil, nil
	}
	b.usage.record(in)
	if err := chosen.read(b, in); err != nil {
		return err
	}
	return b.checkAlike(file.Name)
}

// checkAlike returns an error if the last file has a column that those before it lack, or lacks one of theirs.
func (b *builder) checkAlike(name string) error {
	lengths := map[string]int{
		"items": len(b.item.codes), "skills": len(b.skills.codes), "times": len(b.clock.times),
		"an order": len(b.log.Rank), "folds": len(b.log.Fold), "labels from a key": len(b.log.Withheld),
	}
	for _, what := range slices.Sorted(maps.Keys(lengths)) {
		if lengths[what] != 0 && lengths[what] != b.log.Len() {
			return fmt.Errorf("only one of %s and %s has %s; give files with the same columns, "+
				"or hide the odd one with --ignore-columns", b.firstFile, name, what)
		}
	}
	return nil
}

// settled returns the options with what reading has found out, and without those that belong to one reading.
func (b *builder) settled() schema.Options {
	o := schema.Options(b.options)
	o.OutcomeOptional, o.Folds, o.MaxBytes, o.Progress, o.Stored = false, false, 0, nil, nil
	o.SkillSeparator = cmp.Or(o.SkillSeparator, b.foundSeparator)
	return o
}
