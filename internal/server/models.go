package server

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"mastery/data/schema"
	"mastery/internal/features"
	"mastery/internal/model"
	"mastery/internal/store"
	"mastery/internal/training"
	"mastery/internal/tutor"
)

// modelFile is a model as it was read, with the SHA-256 of its file.
type modelFile struct {
	trained *model.Model
	digest  string
}

// edition is a model with the items put up to a revision. It never changes, and a state means something to one edition only.
type edition struct {
	*tutor.Tutor
	modelFile
	revision int64
}

func (e *edition) encoder() *features.Encoder { return e.Model.Encoder }

// models makes a new edition whenever the file or the items change.
type models struct {
	Config
	current atomic.Pointer[edition]
	// trouble says why the file is not the one being served, or is empty.
	trouble atomic.Pointer[string]
	// replaced is called after each new edition.
	replaced func()
	// seen is the file as it was last read, well or not. Only the poll uses it.
	seen os.FileInfo

	// The lock guards items and the making of editions.
	sync.Mutex
	items map[string]schema.Item
	// put is the revision of an item that this process has put, and the edition may lack.
	put atomic.Int64
}

func loadModels(ctx context.Context, config Config, replaced func()) (*models, error) {
	m := &models{Config: config, replaced: replaced, items: map[string]schema.Item{}}
	m.trouble.Store(new(""))
	file, err := m.read()
	if err != nil {
		return nil, err
	}
	if _, _, err := file.trained.WithItems(config.Items); err != nil {
		return nil, err
	}
	revision, err := m.fetchItems(ctx, 0)
	if err != nil {
		return nil, err
	}
	return m, m.publish(*file, revision)
}

// read returns nil if the file is as it was.
func (m *models) read() (*modelFile, error) {
	path := m.Run
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, model.FileName)
	}
	file, err := os.Open(path)
	if err != nil {
		m.seen = nil
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || m.seen != nil && os.SameFile(info, m.seen) && info.Size() == m.seen.Size() && info.ModTime().Equal(m.seen.ModTime()) {
		return nil, err
	}
	m.seen = info
	hash := sha256.New()
	trained, err := model.Decode(io.TeeReader(file, hash), "the model")
	if err == nil {
		_, err = io.Copy(hash, file)
	}
	if err == nil && math.IsNaN(float64(tutor.New(trained).NewStudent("").Predict(&tutor.Question{}))) {
		err = errors.New("the model predicts NaN; train it again")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &modelFile{trained, hex.EncodeToString(hash.Sum(nil))}, nil
}

// reload takes up a new file, and reports whether it did. It waits for a run that is still training.
func (m *models) reload() (changed bool) {
	if training.IsUnfinished(m.Run) {
		return false
	}
	file, err := m.read()
	if file == nil && err == nil {
		return false
	}
	if err == nil && file.digest != m.current.Load().digest {
		m.Lock()
		defer m.Unlock()
		err = m.publish(*file, m.current.Load().revision)
		changed = err == nil
	}
	trouble := ""
	if err != nil {
		trouble = err.Error()
	}
	if before := m.trouble.Swap(&trouble); err != nil && *before != trouble {
		m.Log.Error("the new model cannot be used, so the old one goes on serving", "error", err)
	} else if changed {
		m.Log.Info("serving a new model", "sha256", file.digest)
	}
	return changed
}

// knowing returns an edition with the items of a revision, and all that this process has put.
// Editions are made here and not as items are put, so that a thousand in a row make few.
func (m *models) knowing(revision int64) (*edition, error) {
	revision = max(revision, m.put.Load())
	if current := m.current.Load(); current.revision >= revision {
		return current, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), store.Timeout)
	defer cancel()
	m.Lock()
	defer m.Unlock()
	if current := m.current.Load(); current.revision < revision {
		fetched, err := m.fetchItems(ctx, current.revision)
		if err == nil && fetched > current.revision {
			err = m.publish(current.modelFile, fetched)
		}
		if err != nil {
			return nil, err
		}
	}
	return m.current.Load(), nil
}

func (m *models) notePut(revision int64) {
	for noted := m.put.Load(); noted < revision && !m.put.CompareAndSwap(noted, revision); {
		noted = m.put.Load()
	}
}

func (m *models) fetchItems(ctx context.Context, after int64) (revision int64, err error) {
	revisions, err := m.Store.Revisions(ctx)
	if err != nil {
		return 0, err
	}
	items, err := m.Store.ItemsAfter(ctx, after)
	for _, item := range items {
		m.items[item.ID] = item.Item
	}
	return revisions.Catalogue, err
}

// publish orders the items by id, so that every replica breaks ties alike.
func (m *models) publish(file modelFile, revision int64) error {
	items := slices.Clone(m.Items)
	for _, id := range slices.Sorted(maps.Keys(m.items)) {
		items = append(items, m.items[id])
	}
	if content := file.trained.Encoder.Content; content != nil && content.Width != 0 {
		m.dropEmbeddings(items, content.Width)
	}
	wider := file.trained
	if len(items) > 0 {
		var err error
		if wider, _, err = wider.WithItems(items); err != nil {
			return err
		}
	}
	m.current.Store(&edition{tutor.New(wider), file, revision})
	m.replaced()
	return nil
}

// dropEmbeddings keeps items that were put for an earlier model from barring a new one.
func (m *models) dropEmbeddings(items []schema.Item, width int) {
	var dropped []string
	for i, item := range items {
		if item.Embedding != nil && len(item.Embedding) != width {
			items[i].Embedding, dropped = nil, append(dropped, item.ID)
		}
	}
	if dropped != nil {
		m.Log.Warn("some items' embeddings are not as long as the model's, and are not used; put them again",
			"items", len(dropped), "first", dropped[0], "length", width)
	}
}
