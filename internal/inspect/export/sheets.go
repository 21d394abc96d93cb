package export

import (
	"io"

	"mastery/internal/base/spreadsheet"
	"mastery/internal/base/spreadsheet/workbook"
	"mastery/internal/features"
	"mastery/internal/model"
)

func asCSV(m *model.Model) (*Export, error) { //nolint:unparam // all formats have one signature
	sheets, notes := newSheets(m)
	e := &Export{Notes: notes}
	for _, sheet := range sheets {
		e.files = append(e.files, file{sheet.Name + ".csv", func(w io.Writer) error {
			marks, err := sheet.Raw(e.RawIDs).WriteCSV(w)
			if marks.Count > 0 {
				e.Notes = append(e.Notes, marks.Note(sheet.Name+".csv", "--raw-ids"))
			}
			return err
		}})
	}
	return e, nil
}

// Workbook returns the tables as the sheets of one file of that name.
func Workbook(m *model.Model, name string) *Export {
	sheets, notes := newSheets(m)
	return &Export{Notes: notes, files: []file{{name, func(w io.Writer) error { return workbook.Write(w, sheets...) }}}}
}

func newSheets(m *model.Model) (sheets []spreadsheet.Table, notes []string) {
	tables, notes := newTables(m)
	for _, t := range tables {
		sheets = append(sheets, t.sheet())
	}
	return sheets, notes
}

func (t *table) sheet() spreadsheet.Table {
	columns := spreadsheet.Texts(string(t.of))
	for _, c := range t.columns {
		columns = append(columns, spreadsheet.Numbers(c.name)...)
	}
	return spreadsheet.Table{Name: t.noun + "s", Columns: columns, Rows: func(yield func([]string) bool) {
		var row []string
		for id, name := range t.ids {
			row = append(row[:0], name)
			for _, c := range t.columns {
				row = append(row, spreadsheet.Number(c.at(features.ID(id))))
			}
			if !yield(row) {
				return
			}
		}
	}}
}
