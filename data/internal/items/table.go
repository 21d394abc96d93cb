package items

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"mastery/data/internal/header"
	"mastery/data/internal/ids"
	"mastery/data/internal/parse"
	"mastery/data/internal/table"
	"mastery/data/schema"
	"mastery/internal/base/usertext"
)

const maxEmbedding = 8192

// errOnlySkills says that a table is a q-matrix, and describes its items in no other way.
var errOnlySkills = errors.New("the table has only skills")

var embeddingKey = regexp.MustCompile(`^(?:embeddings?|emb|vector)(\d*)$`)

// ReadTable reads a table with a row for each item, or a q-matrix. itemColumn may name the column of items.
func ReadTable(path, itemColumn string) (*schema.ItemTable, error) {
	r := tableReader{ItemTable: &schema.ItemTable{Source: path}, itemColumn: itemColumn}
	err := errOnlySkills
	if archive := openSparse(path); archive != nil {
		_ = archive.Close()
	} else {
		err = table.Read(path, table.Options{}, header.Visit(nil, r.read))
	}
	switch {
	case errors.Is(err, errOnlySkills):
		return qmatrixAsTable(path)
	case errors.Is(err, table.ErrNotUTF8):
		return nil, fmt.Errorf("%s is not UTF-8 text; save the item table as UTF-8", path)
	case err == nil && len(r.Items) == 0:
		return nil, fmt.Errorf("%s lists no items; give a row for each", path)
	case err != nil:
		return nil, err
	}
	return r.ItemTable, nil
}

func qmatrixAsTable(path string) (*schema.ItemTable, error) {
	q, err := ReadQMatrix(path)
	if err != nil {
		return nil, err
	}
	t := &schema.ItemTable{Source: path, Positional: q.Positional, Changes: q.Changes}
	for row, id := range q.Items.Names() {
		t.Items = append(t.Items, schema.Item{ID: id, Skills: q.Skills.Names(q.Skills.At(row))})
	}
	return t, nil
}

type tableReader struct {
	*schema.ItemTable
	*header.Header
	itemColumn string

	item, name, text, position, active int
	skills, embedding, sides           []int
	// flags are the columns of a q-matrix that also has positions or retires items.
	flags []int
	// ids has each row's item, and skillCells each of its cells of skills in turn.
	ids, skillCells ids.Builder
	// width is the length of the embeddings so far.
	width int
}

func (r *tableReader) read(h *header.Header) error {
	r.Header = h
	if err := r.findColumns(); err != nil {
		return err
	}
	if err := r.Each(r.item, r.add); err != nil {
		return err
	}
	r.Changes = h.Passes()
	return r.finish()
}

func (r *tableReader) findColumns() error {
	r.item = r.First(usertext.Key(r.itemColumn) + " itemid questionid problemid exerciseid id " + header.Item.AllKeys())
	r.name = r.First("name itemname title label")
	r.text = r.First("text questiontext itemtext body content stem prompt question")
	if r.text == r.item {
		r.text = header.Absent
	}
	r.position, r.active = r.First(positionKeys), r.First(activeKeys)
	if skills := r.First(header.Skills.AllKeys()); skills != header.Absent {
		r.skills = r.Siblings(skills)
	}
	for column, key := range r.Keys {
		switch {
		case embeddingKey.MatchString(key):
			r.embedding = append(r.embedding, column)
		case isListingKey(key):
		case !header.IsIndexKey(key) && !slices.Contains(append([]int{r.item, r.name, r.text}, r.skills...), column):
			r.sides = append(r.sides, column)
		}
	}
	axis := func(column int) int {
		number, _ := strconv.Atoi(embeddingKey.FindStringSubmatch(r.Keys[column])[1])
		return number
	}
	slices.SortStableFunc(r.embedding, func(a, b int) int { return cmp.Compare(axis(a), axis(b)) })
	isDescribed := r.name != header.Absent || r.text != header.Absent || r.embedding != nil
	onlyFlags := !slices.ContainsFunc(r.sides, func(column int) bool {
		return !r.Sampled(column, isFlag) || r.Keys[column] == "difficulty"
	})
	isListed := r.position != header.Absent || r.active != header.Absent
	switch {
	case r.item == header.Absent && (isDescribed || isListed || r.Has("difficulty")):
		return r.Missing("column of items", `call it "item" in the header`)
	case isListed:
		if !isDescribed && onlyFlags && r.skills == nil {
			r.flags, r.sides = r.sides, nil
		}
	case r.item == header.Absent, !isDescribed && onlyFlags && len(r.Names) > 1 && (r.skills == nil || len(r.sides) <= 1):
		return errOnlySkills
	}
	return nil
}

func (r *tableReader) add(cells [][]byte) (err error) {
	if len(cells[r.item]) == 0 {
		return ids.ErrNoItem
	}
	cell := func(column int) string {
		if column == header.Absent || parse.IsMissing(cells[column]) {
			return ""
		}
		err = cmp.Or(err, table.CheckText(cells[column]))
		return norm.NFC.String(string(cells[column])) // so that é is one word however it was typed
	}
	item := schema.Item{Name: cell(r.name), Text: cell(r.text)}
	position, badPosition := parsePosition(cell(r.position))
	active, badActive := parseActive(cell(r.active))
	item.Position, item.Active, err = position, active, cmp.Or(err, badPosition, badActive)
	for _, column := range r.flags {
		isSet, bad := readFlag(cells[column], r.Names[column])
		if isSet {
			item.Skills = append(item.Skills, usertext.PlainSpaces(r.Names[column]))
		}
		err = cmp.Or(err, bad, table.CheckText([]byte(r.Names[column])))
	}
	for _, column := range r.sides {
		value := cell(column)
		if number, ok := parse.Number([]byte(value)); ok {
			value = strconv.FormatFloat(number, 'g', -1, 64)
		}
		if value != "" && item.Sides == nil {
			item.Sides = map[string]string{}
		}
		if value != "" {
			item.Sides[r.Keys[column]] = value
		}
	}
	for _, column := range r.embedding {
		numbers, bad := parseEmbedding(cell(column), len(r.embedding) == 1)
		item.Embedding, err = append(item.Embedding, numbers...), cmp.Or(err, bad)
	}
	for _, column := range r.skills {
		err = cmp.Or(err, r.skillCells.Add(cells[column]))
	}
	return cmp.Or(err, r.ids.Add(cells[r.item]), r.keep(item, cells[r.item]))
}

// keep adds the item of the latest row. A further row for an item may only add skills.
func (r *tableReader) keep(item schema.Item, id []byte) error {
	width := len(item.Embedding)
	if width > maxEmbedding {
		return fmt.Errorf("the embedding has %d numbers, and the limit is %d; use a shorter one", width, maxEmbedding)
	}
	r.width = cmp.Or(r.width, width)
	if width != 0 && width != r.width {
		return fmt.Errorf("the embedding has %d numbers, and an earlier one %d; give them all whole, and of one length",
			width, r.width)
	}
	code := int(r.ids.Codes[len(r.ids.Codes)-1])
	if code == len(r.Items) {
		r.Items = append(r.Items, item)
	} else if !reflect.DeepEqual(r.Items[code], item) {
		return fmt.Errorf("the item %s came earlier with another description; keep one row for it", usertext.Quote(id))
	}
	return nil
}

// parseEmbedding reads one number, or a list of them as Python, NumPy, PostgreSQL or R writes it.
func parseEmbedding(cell string, isList bool) (numbers []float32, err error) {
	parts := func(c rune) bool { return isList && (unicode.IsSpace(c) || strings.ContainsRune("[]{}(),;|", c)) }
	for _, word := range strings.FieldsFunc(strings.TrimPrefix(strings.TrimPrefix(cell, "array"), "c"), parts) {
		number, ok := parse.Number([]byte(word))
		if !ok || math.Abs(number) > math.MaxFloat32 {
			return nil, fmt.Errorf("%s in the embedding is not a number; write it whole, as in [0.12, -0.5]",
				usertext.Quote(word))
		}
		numbers = append(numbers, float32(number))
	}
	return numbers, nil
}

// finish settles the ids and the skills, which depend on their whole columns.
func (r *tableReader) finish() error {
	r.ids.CutPoints()
	itemOf := func(cell int) int { return int(r.ids.Codes[cell/len(r.skills)]) }
	sets, err := gatherSkills(&r.skillCells, len(r.Items), itemOf)
	if err != nil {
		return fmt.Errorf("%s: %w", r.Source, err)
	}
	for code, skills := range sets {
		r.Items[code].ID, r.Items[code].Skills = r.ids.Names[code], append(skills, r.Items[code].Skills...)
	}
	return nil
}
