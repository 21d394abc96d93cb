package server

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"mastery/internal/store/records"
)

// Patient is embedded in a request that reads the whole course before it replies, and gives it the time for that.
type Patient struct{}

// Resolve implements huma.Resolver.
func (Patient) Resolve(call huma.Context) []error {
	_, w := humago.Unwrap(call)
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Hour))
	return nil
}

type exportRequest struct {
	Patient
	Columns []string `query:"columns" maxItems:"100" doc:"Columns to write even if no answer has them"`
	RawIDs  bool     `query:"raw_ids" doc:"Write ids such as =1+1 as they are, with no ' to make them text"`
}

// patientWriter gives each write its own time to reach the client.
type patientWriter struct{ http.ResponseWriter }

func (w patientWriter) Write(text []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTimeout))
	return w.ResponseWriter.Write(text)
}

func (s *Server) export(ctx context.Context, request *exportRequest) (*huma.StreamResponse, error) {
	if err := checkIDs("query.columns", request.Columns); err != nil {
		return nil, err
	}
	ticketOf(ctx).rest() // it mostly waits for the database, and for long
	export, err := records.NewExport(ctx, s.Store, s.models.current.Load().trained.Encoder, request.Columns)
	if err != nil {
		return nil, s.unavailable(err)
	}
	export.RawIDs = request.RawIDs
	return &huma.StreamResponse{Body: func(call huma.Context) {
		_, w := humago.Unwrap(call)
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		if err := export.Write(ctx, patientWriter{w}); err != nil {
			s.Log.Error("an export was cut short", "error", err)
			// The status has been sent. Only a broken connection keeps a part from passing for the whole log.
			panic(http.ErrAbortHandler)
		}
		if export.Marks.Count > 0 { // the log names no student
			s.Log.Info("an export has a ' before ids that a spreadsheet would run; ?raw_ids=true leaves it out",
				"cells", export.Marks.Count)
		}
	}}, nil
}
