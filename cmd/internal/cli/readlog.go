package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"mastery/data"
	"mastery/internal/base/usertext"
)

// largeFile is the size, in bytes as stored, from which reading is slow enough for a progress bar.
const largeFile = 16 << 20

// ReadLog is data.ReadAll that prints the log's warnings, and shows a progress bar for a large file
// if stderr is a terminal.
func ReadLog(paths []string, options data.Options, stderr io.Writer) (*data.Log, error) {
	var bar *progressbar.ProgressBar
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		options.Progress = func(read, size int64) {
			if bar == nil && max(read, size) >= largeFile {
				name := filepath.Base(usertext.PublicPath(paths[0]))
				bar = progressbar.NewOptions64(size,
					progressbar.OptionSetWriter(stderr), progressbar.OptionSetDescription("reading "+name),
					progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond),
					progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
			}
			if bar != nil {
				_ = bar.Set64(read)
			}
		}
	}
	log, err := data.ReadAll(paths, options)
	if bar != nil {
		_ = bar.Clear()
	}
	if err != nil {
		return nil, err
	}
	for _, warning := range log.Warnings {
		_, _ = fmt.Fprintln(stderr, "warning:", warning)
	}
	return log, nil
}
