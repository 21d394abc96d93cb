package datashop

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mastery/data/internal/build"
	"mastery/data/internal/header"
	"mastery/internal/base/usertext"
)

// skillModelNames match the column of a DataShop skill model. A name that repeats may have been given a number.
var skillModelNames = []*regexp.Regexp{
	regexp.MustCompile(`(?i)^kc[\s\pZ_]*[(（](.*)[)）](?:\.+\d+)?$`), // KC (Default)
	regexp.MustCompile(`(?i)^kc\.\.?(.+?)\.(?:\.\d+)?$`),           // KC..Default., from R's read.table
	regexp.MustCompile(`^kc_(.+)$`),                                // kc_default, from R's janitor
}

// skillModelOf returns the name of the skill model that a column holds, or "".
func skillModelOf(column string) string {
	key := usertext.Key(column)
	if header.KnownKeys[key] || strings.HasPrefix(key, "kccategory") && !strings.Contains(column, "(") {
		return ""
	}
	for _, pattern := range skillModelNames {
		if match := pattern.FindStringSubmatch(column); match != nil {
			return match[1]
		}
	}
	return ""
}

var repeatNumber = regexp.MustCompile(`_\d+$`)

// skillModel returns the columns of the model that --kc names, or else of the only or the default one.
// An export by transaction repeats the column for each skill of a step.
func skillModel(t *build.Table) ([]int, error) {
	columns := map[string][]int{}
	var models []string
	for column, name := range t.Names {
		model := skillModelOf(name)
		if first := repeatNumber.ReplaceAllString(model, ""); strings.HasPrefix(name, "kc_") && columns[first] != nil {
			model = first
		}
		if model == "" || t.Ignored[column] {
			continue
		}
		if columns[model] == nil {
			models = append(models, model)
		}
		columns[model] = append(columns[model], column)
	}
	wanted := cmp.Or(skillModelOf(t.Options.KC), t.Options.KC, "Default")
	chosen := slices.Index(models, wanted)
	if chosen < 0 {
		chosen = slices.IndexFunc(models, func(model string) bool { return usertext.Key(model) == usertext.Key(wanted) })
	}
	switch {
	case chosen >= 0:
		if t.Options.KC == "" && len(models) > 1 {
			t.Warn("it has the skill models %s, and Default is used; choose one with --kc", usertext.List(models))
		}
		return columns[models[chosen]], nil
	case t.Options.KC != "" && len(models) == 0:
		return nil, t.Missing("KC column", "leave out --kc")
	case t.Options.KC != "":
		return nil, fmt.Errorf("%s has no skill model %s; give --kc one of %s",
			t.Rows.Name, usertext.Quote(wanted), usertext.List(models))
	case len(models) > 1:
		return nil, fmt.Errorf("%s has the skill models %s; choose one with --kc", t.Rows.Name, usertext.List(models))
	case len(models) == 1:
		return columns[models[0]], nil
	}
	return nil, nil
}
