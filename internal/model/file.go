package model

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"mastery/internal/base/checkpoint"
	"mastery/internal/features"
	"mastery/internal/migrate"
)

// FileName is the model's file in a run directory.
const FileName = "model.safetensors"

const (
	fileKind = "mastery model"
	// EncoderTensor holds the encoder's JSON, which is too large for a header.
	EncoderTensor = "encoder.json"
)

// tensorsOf returns the tensors of a model's file.
func tensorsOf(encoder *features.Encoder, weights checkpoint.Tensors) (checkpoint.Tensors, error) {
	text, err := encoder.Marshal()
	if err != nil {
		return nil, err
	}
	tensors := maps.Clone(weights)
	checkpoint.Share(tensors, EncoderTensor, text)
	return tensors, nil
}

// Fingerprint hashes the stored encoder and weights, which give predictions and students' states their meaning.
func (m *Model) Fingerprint() (string, error) {
	tensors, err := m.stored()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	hash.Write(tensors[EncoderTensor].Data())
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		if name != EncoderTensor {
			hash.Write([]byte(name))
			hash.Write(tensors[name].Data())
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16]), nil
}

// Write writes the content of the model's file. What is read from it has the same fingerprint.
func (m *Model) Write(w io.Writer) error {
	tensors, err := m.stored()
	if err != nil {
		return err
	}
	return checkpoint.Encode(w, fileKind, m.Description, tensors)
}

// Save writes the file that Load reads, from a learner's weights.
func Save(path string, description Description, encoder *features.Encoder, weights checkpoint.Tensors) error {
	tensors, err := tensorsOf(encoder, weights)
	if err != nil {
		return err
	}
	return checkpoint.Write(path, fileKind, description, tensors)
}

// Load reads a model from a run's directory, or from its model file.
func Load(run string) (*Model, error) {
	if info, err := os.Stat(run); err == nil && info.IsDir() {
		run = filepath.Join(run, FileName)
	}
	file, err := os.Open(run)
	if os.IsNotExist(err) {
		return nil, fmt.Errorf("there is no model at %s; give a directory that train wrote, or its %s", run, FileName)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return Decode(file, run)
}

// Decode is the reverse of Model.Write. The name stands for the source in errors, and is its path if it has one.
func Decode(source io.Reader, name string) (*Model, error) {
	var description Description
	stored, err := checkpoint.Decode(source, name, fileKind, &description, migrate.Model(name))
	if err != nil {
		return nil, err
	}
	encoder, err := features.Unmarshal(stored[EncoderTensor].Data())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	weights := maps.Clone(stored)
	delete(weights, EncoderTensor)
	m, err := New(description, encoder, weights)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	m.stored = func() (checkpoint.Tensors, error) { return stored, nil }
	return m, nil
}
