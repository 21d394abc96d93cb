package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"mastery/cmd/internal/cli"
	"mastery/data"
	"mastery/internal/base/spreadsheet"
	"mastery/internal/base/usertext"
	"mastery/internal/features/timeline"
	"mastery/internal/inspect/reviews"
	"mastery/internal/model"
	"mastery/internal/model/metrics"
	"mastery/internal/training"
	"mastery/internal/training/logflags"
	"mastery/internal/training/split"
)

// averageModel is the baseline, which gives each review the success rate of the spaced reviews before its fold.
const averageModel = "average"

func benchmarkCommand() *cobra.Command {
	var options data.Options
	var models []string
	var out tableOutput
	command := &cobra.Command{
		Use:   "benchmark FILE",
		Short: "Score models of spaced repetition on your own reviews, beside FSRS",
		Long: "Benchmark follows FSRS's public benchmark. It cuts each learner's reviews into six parts in time, and scores each of\n" +
			"the last five with a model of all before it. Only reviews a day or more after the card's last are scored.\n" +
			"It prints model,learners,reviews,log_loss,auc,seconds. The figures are means over the learners.",
		Example: `  mastery benchmark collection.anki2
  mastery benchmark reviews.csv --model fsrs,das3h`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, name := range models {
				if _, err := model.Find(name); err != nil {
					return cli.Usage(err)
				}
			}
			if err := options.Validate(); err != nil {
				return cli.Usage(err)
			}
			log, err := cli.ReadLog(args, options, cmd.ErrOrStderr())
			if err != nil {
				return err
			} else if log.Time == nil {
				return fmt.Errorf("%s has no times, so it has no reviews to score; name their column with --time-column", log.Source)
			}
			learners := reviews.Cut(log)
			if learners == nil {
				return fmt.Errorf("%s has too few reviews a day or more after the card's last; give a longer history", log.Source)
			}
			var rows [][]string
			for _, name := range append([]string{averageModel}, models...) {
				_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "scoring %s\n", name)
				row, err := benchmarkRow(cmd.Context(), name, log, learners)
				if err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
				rows = append(rows, row)
			}
			columns := append(spreadsheet.Texts("model"), spreadsheet.Numbers("learners", "reviews", "log_loss", "auc", "seconds")...)
			return out.write(cmd, spreadsheet.Table{Name: "benchmark", Columns: columns, Rows: slices.Values(rows)})
		},
	}
	command.Flags().StringSliceVar(&models, "model", []string{"fsrs", model.Default}, "`names` of the models to score")
	logflags.Register(command.Flags(), &options)
	out.register(command)
	return command
}

func benchmarkRow(ctx context.Context, name string, log *data.Log, learners [][reviews.Folds]reviews.Fold) ([]string, error) {
	began := time.Now()
	var scored, ranked int
	var logLoss, auc float64
	for _, folds := range learners {
		var byOutcome [2][]float32
		for _, fold := range folds {
			p, err := predictFold(ctx, name, log, fold)
			if err != nil {
				return nil, fmt.Errorf("for the learner %s: %w", usertext.Quote(log.User.At(int(fold.Rows[0]))), err)
			}
			for _, row := range fold.Scored {
				byOutcome[log.Outcome[row]] = append(byOutcome[log.Outcome[row]], p[row])
			}
		}
		scores := metrics.Score(byOutcome[data.Wrong], byOutcome[data.Correct])
		if scored, logLoss = scored+scores.Rows, logLoss+*scores.LogLoss; scores.AUC != nil {
			ranked, auc = ranked+1, auc+*scores.AUC
		}
	}
	mean := func(sum float64, count int) string {
		if count == 0 {
			return ""
		}
		return fmt.Sprintf("%.4f", sum/float64(count))
	}
	seconds := fmt.Sprintf("%.1f", time.Since(began).Seconds())
	return []string{name, strconv.Itoa(len(learners)), strconv.Itoa(scored), mean(logLoss, len(learners)), mean(auc, ranked), seconds}, nil
}

// predictFold returns the probabilities of a fold's rows, by their numbers in the log.
func predictFold(ctx context.Context, name string, log *data.Log, fold reviews.Fold) (map[int32]float32, error) {
	p := slices.Repeat([]float32{fold.Rate}, len(fold.Before)+len(fold.Rows))
	if name != averageModel {
		logs := training.Logs{Data: log.Select(fold.Before), Test: log.Select(fold.Rows)}
		trained, err := training.Fit(ctx, logs, training.Options{Model: name, Holdout: split.Options{Kind: split.Time, Fold: split.NoFold, TrustLog: true}})
		if err != nil {
			return nil, err
		}
		trained.Model.PredictView(timeline.Whole(log.Select(slices.Concat(fold.Before, fold.Rows)), len(fold.Before)), runtime.GOMAXPROCS(0), p)
	}
	byRow := make(map[int32]float32, len(fold.Rows))
	for i, row := range fold.Rows {
		byRow[row] = p[len(fold.Before)+i]
	}
	return byRow, nil
}
