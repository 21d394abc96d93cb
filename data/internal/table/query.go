package table

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
)

// exampleQuery is the advice for a database that is given without a query.
const exampleQuery = "--query 'SELECT student, item, correct, answered_at FROM answers ORDER BY answered_at'"

// IsQuery reports whether the file is the result of Options.Query.
func (f *File) IsQuery() bool { return f.storage == asQuery }

// visitQuery visits the rows that export writes as CSV. They are read as they come, by the fast path of delimited text.
func (w *walker) visitQuery(file File, export func(context.Context, *bufio.Writer) error) error {
	counted := &meter{size: -1, progress: w.options.Progress}
	failure, err := piped(export, func(text io.Reader) error {
		lines, err := newLines(file.Name, counted.reader(text), counted, "")
		if err != nil {
			return err
		}
		defer lines.close()
		lines.newline = '\n'
		file.storage, file.share = asQuery, lines.share
		file.open = func(func(string) bool) (records, error) { return separatedBy(',')(lines), nil }
		return w.visit(&file)
	})
	if failure != nil {
		return fmt.Errorf("%s: --query failed (%s); mend it, as one SELECT that only reads", file.Name, failure.Error())
	}
	return err
}

// piped gives consume what produce writes meanwhile. It returns the error of each, but none of a producer that was
// stopped because the consumer had returned.
func piped(produce func(context.Context, *bufio.Writer) error, consume func(io.Reader) error) (produced, consumed error) {
	reader, writer := io.Pipe()
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() {
		buffered := bufio.NewWriterSize(writer, 256<<10)
		err := produce(ctx, buffered)
		if err == nil {
			err = buffered.Flush()
		}
		isStopped := ctx.Err() != nil
		if err != nil {
			_ = writer.CloseWithError(errors.New(err.Error())) // an io.EOF in it would pass for the end of the rows
		}
		if _ = writer.Close(); isStopped {
			err = nil
		}
		done <- err
	}()
	consumed = consume(reader)
	stop()
	_ = reader.Close()
	return <-done, consumed
}
