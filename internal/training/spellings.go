package training

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"mastery/data"
	"mastery/data/schema"
	"mastery/internal/model"
	"mastery/internal/training/ledger"
)

// LoadLedger returns the ledger in a directory if it is that of a model, and otherwise nil.
func LoadLedger(directory string, m *model.Model) (*ledger.Ledger, error) {
	recorded, err := ledger.Load(filepath.Join(directory, LedgerFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	own, err := m.Fingerprint()
	if err != nil || recorded.Model != own {
		return nil, err
	}
	recorded.Spell(m.Encoder.Users.Names, m.Encoder.Items.Names)
	return recorded, nil
}

// directoryOf returns the directory of a run that may be given by its model file.
func directoryOf(run string) string {
	if info, err := os.Stat(run); err == nil && !info.IsDir() {
		return filepath.Dir(run)
	}
	return run
}

// StoredIDs returns the Options.IsStored of a run. It opens the run only when it is first asked, as it is for a log
// that spells an id in two ways. A run that cannot be opened holds nothing: those who need it say why.
func StoredIDs(run string) func(kind schema.IDKind, id string) bool {
	open := sync.OnceValue(func() func(schema.IDKind, string) bool {
		m, err := model.Load(run)
		if err != nil {
			return func(schema.IDKind, string) bool { return false }
		}
		recorded, _ := LoadLedger(directoryOf(run), m)
		inLedger := recorded.Holder()
		return func(kind schema.IDKind, id string) bool { return m.Encoder.Holds(kind, id) || inLedger(kind, id) }
	})
	return func(kind schema.IDKind, id string) bool { return open()(kind, id) }
}

// ReadingAfter returns the options with which to read the logs of a run that continues the model init, or resumes the
// run in a directory. Either may be "". The logs are then understood as that run's were.
func ReadingAfter(reading data.Options, init, resumed string) data.Options {
	if init != "" {
		reading.IsStored = StoredIDs(init)
		if earlier, err := model.Load(init); err == nil && !earlier.Untrained {
			reading.Decided = earlier.Reading.Decided
		}
	}
	if resumed != "" {
		if stored, ok := storedIdentity(resumed); ok {
			reading.Decided = stored.Reading.Decided
		}
	}
	return reading
}
