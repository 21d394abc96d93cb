package table

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// listSeparator parts the elements of a Parquet list, once it is a cell.
const listSeparator = '|'

// parquetRecords gives a Parquet file as the rows of text that a CSV export of it would have.
type parquetRecords struct {
	name    string
	header  [][]byte // nil once it has been returned
	paths   [][]string
	columns []func([]byte, parquet.Value) []byte
	groups  []parquet.RowGroup
	rows    parquet.Rows // of the current group
	batch   []parquet.Row
	unread  []parquet.Row
	number  int
	cells   [][]byte
	// partitions are the cells that the folders' names give to every row.
	partitions [][]byte
	row        [][]byte
}

func (w *walker) parquet(file File, in stream) error {
	p := &parquetRecords{name: file.Name}
	rows, err := p.open(in)
	if err != nil {
		return readError(file.Name, err)
	}
	defer p.closeGroup()
	file.storage = asParquet
	file.open = func(known func(string) bool) (records, error) {
		p.header = columnNames(p.paths, known)
		p.addPartitions()
		return p, nil
	}
	file.share = func() float64 { return float64(p.number) / float64(rows+1) }
	return w.visit(&file)
}

func (p *parquetRecords) open(in stream) (rows int64, err error) {
	defer recoverAs(&err)
	stored, err := parquet.OpenFile(in.at, in.size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return 0, err
	}
	schema, notes := stored.Schema(), arrowNotes(stored)
	for i, path := range schema.Columns() {
		leaf, _ := schema.Lookup(path...)
		p.columns = append(p.columns, formatterOf(leaf.Node.Type(), notes[i]))
	}
	for _, field := range schema.Fields() {
		for _, path := range columnPaths(field) {
			p.paths = append(p.paths, append([]string{field.Name()}, path...))
		}
	}
	// Runs of one value take no room at all, so count two bytes a cell as well, the least that CSV takes.
	var size float64
	for _, group := range stored.Metadata().RowGroups {
		size += float64(group.NumRows) * float64(max(len(p.columns), 4)) * 2
		for _, column := range group.Columns {
			size += float64(column.MetaData.TotalUncompressedSize)
		}
	}
	if size > float64(UnpackLimit(in.size)) {
		return 0, errUnpackedSize
	}
	p.groups, p.cells = stored.RowGroups(), make([][]byte, len(p.columns))
	p.batch = make([]parquet.Row, 1+4096/(1+len(p.columns)))
	return stored.NumRows(), nil
}

// addPartitions makes a column of each folder above the file that is named as in user_id=7.
func (p *parquetRecords) addPartitions() {
	for folder := filepath.Dir(p.name); isPartition(filepath.Base(folder)); folder = filepath.Dir(folder) {
		name, value, _ := strings.Cut(filepath.Base(folder), "=")
		if plain, err := url.PathUnescape(value); err == nil {
			value = plain
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		if !slices.ContainsFunc(p.header, func(column []byte) bool { return string(column) == name }) {
			p.header, p.partitions = append(p.header, []byte(name)), append(p.partitions, []byte(value))
		}
	}
}

// recoverAs turns a library's panic on a damaged file into an error.
func recoverAs(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}

func (p *parquetRecords) line() int { return p.number }

func (p *parquetRecords) next() ([][]byte, error) {
	p.number++
	if header := p.header; header != nil {
		p.header = nil
		return header, nil
	}
	for len(p.unread) == 0 {
		if p.rows == nil && len(p.groups) == 0 {
			return nil, io.EOF
		}
		if err := p.fill(); err != nil {
			return nil, readError(p.name, err)
		}
	}
	for i := range p.cells {
		p.cells[i] = p.cells[i][:0]
	}
	for _, value := range p.unread[0] {
		if column := value.Column(); !value.IsNull() {
			cell := p.cells[column]
			if len(cell) > maxLine {
				return nil, ErrorAt(p.name, p.number, errLongLine)
			} else if len(cell) > 0 {
				cell = append(cell, listSeparator)
			}
			p.cells[column] = p.columns[column](cell, value)
		}
	}
	p.unread = p.unread[1:]
	p.row = append(append(p.row[:0], p.cells...), p.partitions...)
	return p.row, nil
}

func (p *parquetRecords) fill() (err error) {
	defer recoverAs(&err)
	if p.rows == nil {
		p.rows, p.groups = p.groups[0].Rows(), p.groups[1:]
	}
	n, err := p.rows.ReadRows(p.batch)
	p.unread = p.batch[:n]
	switch {
	case n > 0 && (err == nil || errors.Is(err, io.EOF)):
		return nil // the values live in the group's pages, so it stays open
	case err == nil || errors.Is(err, io.EOF):
		p.closeGroup()
		return nil
	}
	return err
}

func (p *parquetRecords) closeGroup() {
	if p.rows != nil {
		_ = p.rows.Close()
		p.rows = nil
	}
}

// formatterOf returns the function that appends a value of a type as text.
func formatterOf(t parquet.Type, note arrowNote) func([]byte, parquet.Value) []byte {
	zone := cmp.Or(note.zone, time.UTC)
	switch {
	case note.unit != 0 && t.Kind() == parquet.Int64:
		perSecond := float64(time.Second / note.unit)
		return func(cell []byte, v parquet.Value) []byte { return appendSeconds(cell, float64(v.Int64())/perSecond) }
	case t.ConvertedType() != nil && *t.ConvertedType() == deprecated.Interval:
		return appendInterval
	case t.Kind() == parquet.Int96:
		if note.isTimestamp {
			zone = note.zone
		}
		return func(cell []byte, v parquet.Value) []byte { return appendMoment(cell, sparkMoment(v), zone) }
	}
	var logical format.LogicalTypeValue
	if t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	switch logical := logical.(type) {
	case *format.TimestampType:
		perSecond := int64(time.Second / logical.Unit.Value.Duration())
		if !logical.IsAdjustedToUTC {
			zone = nil
		}
		return func(cell []byte, v parquet.Value) []byte {
			return appendMoment(cell, time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*(1e9/perSecond)), zone)
		}
	case *format.TimeType:
		unit := logical.Unit.Value.Duration()
		return func(cell []byte, v parquet.Value) []byte {
			return time.Time{}.Add(time.Duration(v.Int64())*unit).AppendFormat(cell, timeOfDay)
		}
	case *format.DateType:
		return func(cell []byte, v parquet.Value) []byte {
			return time.Unix(int64(v.Int32())*secondsADay, 0).UTC().AppendFormat(cell, time.DateOnly)
		}
	case *format.DecimalType:
		return decimalFormatter(int(min(max(logical.Scale, 0), 76)))
	case *format.Float16Type:
		return appendHalf
	case *format.UUIDType:
		return appendUUID
	case *format.IntType:
		if !logical.IsSigned && t.Kind() == parquet.Int32 {
			return func(cell []byte, v parquet.Value) []byte { return strconv.AppendUint(cell, uint64(v.Uint32()), 10) }
		} else if !logical.IsSigned {
			return func(cell []byte, v parquet.Value) []byte { return strconv.AppendUint(cell, v.Uint64(), 10) }
		}
	}
	return appendPhysical
}

const (
	secondsADay = 24 * 60 * 60
	timeOfDay   = "15:04:05.999999999"
)

// appendMoment appends a moment in its zone. With none it is the time on a wall clock, which --time-zone places.
func appendMoment(cell []byte, moment time.Time, zone *time.Location) []byte {
	if zone == nil {
		return moment.UTC().AppendFormat(cell, time.DateOnly+" "+timeOfDay)
	}
	return moment.In(zone).AppendFormat(cell, time.RFC3339Nano)
}

// sparkMoment reads a timestamp of 96 bits: nanoseconds, then the Julian day.
func sparkMoment(v parquet.Value) time.Time {
	const julian1970 = 2440588
	words := v.Int96()
	return time.Unix((int64(words[2])-julian1970)*secondsADay, int64(words[1])<<32|int64(words[0]))
}

func appendSeconds(cell []byte, seconds float64) []byte {
	return strconv.AppendFloat(cell, seconds, 'f', -1, 64)
}

// appendInterval appends DuckDB's duration, which has months, days and milliseconds.
func appendInterval(cell []byte, v parquet.Value) []byte {
	if len(v.ByteArray()) != 12 {
		return appendPhysical(cell, v)
	}
	part := func(i int) float64 { return float64(binary.LittleEndian.Uint32(v.ByteArray()[4*i:])) }
	return appendSeconds(cell, (30*part(0)+part(1))*secondsADay+part(2)/1000)
}

func appendPhysical(cell []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(cell, v.Boolean())
	case parquet.Int32:
		return strconv.AppendInt(cell, int64(v.Int32()), 10)
	case parquet.Int64:
		return strconv.AppendInt(cell, v.Int64(), 10)
	case parquet.Float:
		return strconv.AppendFloat(cell, float64(v.Float()), 'f', -1, 32)
	case parquet.Double:
		return strconv.AppendFloat(cell, v.Double(), 'f', -1, 64)
	}
	return append(cell, trim(v.ByteArray())...)
}

// appendHalf appends an IEEE 754 number of 16 bits.
func appendHalf(cell []byte, v parquet.Value) []byte {
	if len(v.ByteArray()) != 2 {
		return appendPhysical(cell, v)
	}
	bits := binary.LittleEndian.Uint16(v.ByteArray())
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	number := math.Ldexp(fraction, -24)
	switch {
	case exponent == 0x1f && fraction > 0:
		number = math.NaN()
	case exponent == 0x1f:
		number = math.Inf(1)
	case exponent > 0:
		number = math.Ldexp(1024+fraction, exponent-25)
	}
	if bits>>15 == 1 {
		number = -number
	}
	return strconv.AppendFloat(cell, number, 'f', -1, 32)
}

func appendUUID(cell []byte, v parquet.Value) []byte {
	for i, b := range v.ByteArray() {
		if i == 4 || i == 6 || i == 8 || i == 10 {
			cell = append(cell, '-')
		}
		cell = hex.AppendEncode(cell, []byte{b})
	}
	return cell
}

func decimalFormatter(scale int) func([]byte, parquet.Value) []byte {
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return func(cell []byte, v parquet.Value) []byte {
		unscaled := new(big.Int)
		switch v.Kind() {
		case parquet.Int32:
			unscaled.SetInt64(int64(v.Int32()))
		case parquet.Int64:
			unscaled.SetInt64(v.Int64())
		default: // big-endian two's complement
			digits := v.ByteArray()
			if unscaled.SetBytes(digits); len(digits) > 0 && digits[0] >= 0x80 {
				unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
			}
		}
		return append(cell, new(big.Rat).SetFrac(unscaled, divisor).FloatString(scale)...)
	}
}
