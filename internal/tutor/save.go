package tutor

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"mastery/internal/base/compact"
	"mastery/internal/features"
	"mastery/internal/migrate"
)

// A saved student is a header, the state as package compact stores it, and a CRC-32 of both.
const savedVersion = 2

var magic = [3]byte{'M', 'S', 't'}

type header struct {
	Magic   [3]byte
	Version byte
	// Model is the fingerprint of the model to which the state means something.
	Model [16]byte
	// Size is that of the whole.
	Size uint32
}

var (
	errNotSaved   = errors.New("this is not a saved student, or it is cut short; give the bytes that Save returned")
	errAltered    = errors.New("the saved student has been altered; store the bytes that Save returned as they are, and not as text")
	errOtherModel = errors.New("the student was saved by another model; start a new one and observe their answers again")
)

// Save returns the state after all the student's answers, for Tutor.Restore. It holds sums, and not the answers.
func (s *Student) Save() ([]byte, error) {
	owner, err := s.tutor.fingerprint()
	if err != nil {
		return nil, err
	}
	h := header{Magic: magic, Version: savedVersion}
	if _, err := hex.Decode(h.Model[:], []byte(owner)); err != nil {
		return nil, err
	}
	s.learnFirst(len(s.history.entries))
	s.Knowledge.Misdated = s.history.misdated
	saved := compact.Append(make([]byte, binary.Size(h)), &s.state)
	h.Size = uint32(len(saved) + crc32.Size)
	if _, err := binary.Encode(saved, binary.BigEndian, h); err != nil {
		return nil, err
	}
	return binary.BigEndian.AppendUint32(saved, crc32.ChecksumIEEE(saved)), nil
}

// Restore returns the student that Student.Save saved. It refuses one that another model saved.
func (t *Tutor) Restore(saved []byte) (*Student, error) {
	fingerprint, err := t.fingerprint()
	if err != nil {
		return nil, err
	}
	owner, origin, err := openSaved(saved)
	if err != nil {
		return nil, err
	}
	if owner != fingerprint {
		return nil, errOtherModel
	}
	s := &Student{tutor: t, origin: bytes.Clone(origin), history: newHistory(math.NaN())}
	s.ByItem, s.BySkill = map[features.ID]Record{}, map[features.ID]Record{}
	if err := compact.Read(origin, &s.state); err != nil {
		return nil, fmt.Errorf("the student was saved by a later version: %w; upgrade", err)
	}
	if migrate.Levels(t.Model.Encoder, &s.Knowledge.Student, func(skill features.ID) uint64 { return s.BySkill[skill].Wrong }) {
		s.origin = compact.Append(nil, &s.state)
	}
	if s.Knowledge.Timed {
		s.history.start = s.Knowledge.LastTime
	}
	s.history.misdated = s.Knowledge.Misdated
	s.meetItems(t.Model.Encoder.NewItemNames())
	return s, nil
}

// openSaved checks a saved student, and returns the fingerprint of its model and the bytes of its state.
func openSaved(saved []byte) (owner string, state []byte, err error) {
	if !bytes.HasPrefix(saved, magic[:]) {
		converted, ok := migrate.Student(saved)
		switch {
		case !ok:
			return "", nil, errNotSaved
		case converted.State == nil:
			return "", nil, errAltered
		}
		return converted.Model, converted.State, nil
	}
	var h header
	start, err := binary.Decode(saved, binary.BigEndian, &h)
	end := len(saved) - crc32.Size
	switch {
	case err != nil || end < start:
		return "", nil, errNotSaved
	case h.Version != savedVersion:
		return "", nil, fmt.Errorf("the student was saved in format %d, and this version reads up to %d; upgrade", h.Version, savedVersion)
	case uint64(len(saved)) < uint64(h.Size):
		return "", nil, errNotSaved
	case crc32.ChecksumIEEE(saved[:end]) != binary.BigEndian.Uint32(saved[end:]):
		return "", nil, errAltered
	}
	return hex.EncodeToString(h.Model[:]), saved[start:end], nil
}
