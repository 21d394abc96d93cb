package table

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"mastery/internal/base/usertext"
)

// readOnly begins the transaction. Its settings give times and numbers one spelling, and make a query give its rows in
// the same order each time, as shared and parallel scans do not.
const readOnly = `BEGIN READ ONLY; SET LOCAL client_encoding = UTF8; SET LOCAL DateStyle = ISO;
	SET LOCAL extra_float_digits = 1; SET LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0`

var (
	// plainURL has no stray @, by which a part of a password would be taken for a host or a database, and be printed.
	plainURL = regexp.MustCompile(`^postgres(ql)?://([^@/?#]*@)?[^@]*$`)
	// endOfQuery matches a last semicolon, and the comments after it.
	endOfQuery = regexp.MustCompile(`;(\s|;|--[^\n']*)*$`)

	errURL = errors.New("the database's URL cannot be read; write postgres://USER@HOST:PORT/NAME, " +
		"with odd characters percent-encoded, as @ is by %40. Of other servers, export the rows as CSV")
)

// walkPostgres visits the rows that Options.Query gives on the server at a URL.
func walkPostgres(url string, options Options, visit func(*File) error) error {
	if !plainURL.MatchString(url) {
		return errURL
	}
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		return errURL // the library's message quotes the URL
	}
	name := usertext.PublicPath(url)
	if options.Query == "" {
		return fmt.Errorf("%s is a database, from which a log is read by a query; add one such as %s", name, exampleQuery)
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 30*time.Second)
	server, err := pgconn.ConnectConfig(context.Background(), config)
	if err != nil {
		return fmt.Errorf("%s cannot be reached (%s); check the URL, and its password or PGPASSWORD",
			name, strings.Join(strings.Fields(err.Error()), " "))
	}
	defer func() { _ = server.Close(context.Background()) }() // which ends the transaction
	w := walker{options: options, visit: visit}
	return w.visitQuery(File{Name: name}, func(ctx context.Context, out *bufio.Writer) error {
		return copyRows(ctx, server, endOfQuery.ReplaceAllString(options.Query, ""), out)
	})
}

// copyRows has the server write the rows of a query as CSV.
func copyRows(ctx context.Context, server *pgconn.PgConn, query string, out *bufio.Writer) error {
	if err := server.Exec(ctx, readOnly).Close(); err != nil {
		return err
	}
	// Only one whole statement can be prepared, so none can close the brackets below, or end the transaction.
	statement, err := server.Prepare(ctx, "", query, nil)
	if err != nil {
		return err
	} else if len(statement.Fields) == 0 {
		return errNoColumns
	}
	_, err = server.CopyTo(ctx, out, "COPY ("+withPlainCells(query, statement.Fields)+"\n) TO STDOUT (FORMAT csv, HEADER)")
	return err
}

var errNoColumns = errors.New("it gives no rows")

// withPlainCells wraps a query so that an array is a list, as Parquet's is, and an interval is seconds.
func withPlainCells(query string, fields []pgconn.FieldDescription) string {
	types, isPlain := pgtype.NewMap(), true
	var cells, aliases []string
	for i, field := range fields {
		alias := fmt.Sprint("c", i)
		cell := alias
		switch known, ok := types.TypeForOID(field.DataTypeOID); {
		case ok && known.Name == "interval":
			cell, isPlain = "date_part('epoch', "+alias+")", false
		case ok && strings.HasPrefix(known.Name, "_"):
			cell, isPlain = fmt.Sprintf("array_to_string(%s, '%c')", alias, listSeparator), false
		}
		cells, aliases = append(cells, cell+" AS "+pgx.Identifier{field.Name}.Sanitize()), append(aliases, alias)
	}
	if isPlain {
		return query
	}
	return fmt.Sprintf("SELECT %s FROM (%s\n) AS log (%s)", strings.Join(cells, ", "), query, strings.Join(aliases, ", "))
}
