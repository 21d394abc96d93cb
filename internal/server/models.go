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
	"sync"
	"sync/atomic"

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

// models makes a new edition whenever the file or the items change.
type models struct {
	Config
	current atomic.Pointer[edition]
	// trouble says why the file is not the one being served, or is empty.
	trouble atomic.Pointer[string]
	// replaced is called after each edition that can use no earlier state.
	replaced func()
	// seen is the file as it was last read, well or not. Only the poll uses it.
	seen os.FileInfo

	// The lock guards the making of editions.
	sync.Mutex
	// put is the revision of an item or a curriculum that this process has put, and the edition may lack.
	put atomic.Int64
}

func loadModels(ctx context.Context, config Config, replaced func()) (*models, error) {
	m := &models{Config: config, replaced: replaced}
	m.trouble.Store(new(""))
	file, err := m.read()
	if err != nil {
		return nil, err
	}
	if _, _, err := file.trained.WithItems(config.Items); err != nil {
		return nil, err
	}
	if _, err := m.Store.EditItems(ctx, tableEdits(config.Items)); err != nil {
		return nil, err
	}
	stored, err := m.fetch(ctx, course{})
	if err != nil {
		return nil, err
	}
	return m, m.publish(*file, stored)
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
		err = m.publish(*file, m.current.Load().course)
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
	if current := m.current.Load(); current.Catalogue >= revision {
		return current, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), store.Timeout)
	defer cancel()
	m.Lock()
	defer m.Unlock()
	if current := m.current.Load(); current.Catalogue < revision {
		fetched, err := m.fetch(ctx, current.course)
		if err == nil && fetched.Catalogue > current.Catalogue {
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

// fetch reads the course as it is now. It reads only the items that have changed since an earlier reading.
func (m *models) fetch(ctx context.Context, before course) (now course, err error) {
	if now.Revisions, err = m.Store.Revisions(ctx); err != nil {
		return now, err
	}
	if now.Imports != before.Imports {
		if err := m.Store.ReadApart(ctx); err != nil {
			return now, err
		}
	}
	if err := m.Store.Setting(ctx, curriculumSetting, &now.curriculum); err != nil {
		return now, err
	}
	items, err := m.Store.ItemsAfter(ctx, before.Catalogue)
	now.items = make(map[string]store.Item, len(before.items)+len(items))
	maps.Copy(now.items, before.items)
	for _, item := range items {
		now.items[item.ID] = item
	}
	return now, err
}

// publish serves a model with a course.
func (m *models) publish(file modelFile, c course) error {
	before := m.current.Load()
	next, err := newEdition(file, c, before, m.Log)
	if err != nil {
		return err
	}
	m.current.Store(next)
	if before != nil && !next.continues(before) {
		m.replaced()
	}
	return nil
}

// latestEdition returns one that knows all that any process has stored of the course.
func (s *Server) latestEdition() (*edition, error) {
	ctx, cancel := context.WithTimeout(context.Background(), store.Timeout)
	defer cancel()
	revisions, err := s.Store.Revisions(ctx)
	if err != nil {
		return nil, s.unavailable(err)
	}
	current, err := s.models.knowing(revisions.Catalogue)
	if err != nil {
		return nil, s.unavailable(err)
	}
	return current, nil
}
