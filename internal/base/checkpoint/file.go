// Package checkpoint stores tensors and a description of them in a safetensors file with a checksum.
package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"

	"github.com/nlpodyssey/safetensors"
)

// Version is that of the files of a run. It rises when what is written would be misread by a program that reads up to it.
const Version = 3

// An Upgrade brings the description of a file of a lower version up to date, in place.
type Upgrade func(description map[string]any)

// maxHeader is in bytes. What grows with the data is kept in tensors, so a real header has a few thousand.
const maxHeader = 16 << 20

// The keys of the file's metadata.
const (
	kindKey        = "format"
	versionKey     = "format_version"
	descriptionKey = "description"
	checksumKey    = "sha256"
)

// Write replaces the file at path atomically with what Encode writes.
func Write(path, kind string, description any, tensors Tensors) error {
	return ReplaceWith(path, func(w io.Writer) error { return Encode(w, kind, description, tensors) })
}

// Encode writes a checkpoint. Kind says what it is, and description is stored as JSON.
func Encode(w io.Writer, kind string, description any, tensors Tensors) error {
	text, err := json.Marshal(description)
	if err != nil {
		return err
	}
	metadata := map[string]string{kindKey: kind, versionKey: strconv.Itoa(Version), descriptionKey: string(text)}
	metadata[checksumKey] = checksum(metadata, tensors)
	return safetensors.SerializeToWriter(tensors, metadata, w)
}

// Read is the reverse of Write.
func Read(path, kind string, description any, upgrades ...Upgrade) (Tensors, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Decode(file, path, kind, description, upgrades...)
}

// Decode is the reverse of Encode. Name stands for the source in errors.
func Decode(source io.Reader, name, kind string, description any, upgrades ...Upgrade) (Tensors, error) {
	damaged := func(cause any) error {
		return fmt.Errorf("%s is cut short, altered or no checkpoint (%v); restore it from a copy, or train again", name, cause)
	}
	var content bytes.Buffer
	if _, err := io.CopyN(&content, source, 8); errors.Is(err, io.EOF) {
		return nil, damaged("it has no header")
	} else if err != nil {
		return nil, err
	}
	if size := binary.LittleEndian.Uint64(content.Bytes()); size > maxHeader {
		return nil, damaged(fmt.Sprintf("its header would have %d bytes, and the limit is %d", size, maxHeader))
	}
	if file, ok := source.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			content.Grow(int(info.Size()) + bytes.MinRead) // growing by doubling would triple the peak
		}
	}
	if _, err := content.ReadFrom(source); err != nil {
		return nil, err
	}
	metadata, tensors, err := parse(content.Bytes())
	if err != nil {
		return nil, damaged(err)
	}
	version, _ := strconv.Atoi(metadata[versionKey])
	if version > Version {
		return nil, fmt.Errorf("%s has format version %d, and this release reads up to %d; upgrade Mastery", name, version, Version)
	}
	if metadata[checksumKey] != checksum(metadata, tensors) {
		return nil, damaged("its checksum does not match")
	}
	if metadata[kindKey] != kind {
		return nil, fmt.Errorf("%s is a %s file, and a %s file is needed; give the run's directory", name, metadata[kindKey], kind)
	}
	if err := Unmarshal([]byte(metadata[descriptionKey]), version, description, upgrades...); err != nil {
		return nil, damaged(err)
	}
	return tensors, nil
}

func parse(content []byte) (map[string]string, Tensors, error) {
	size, header, err := safetensors.ReadMetadata(content)
	if err != nil {
		return nil, nil, err
	}
	body, tensors := content[8+size:], Tensors{}
	for name, info := range header.Tensors() {
		elements := body[info.DataOffsets[0]:info.DataOffsets[1]]
		if tensors[name], err = safetensors.NewTensorView(info.DType, info.Shape, elements); err != nil {
			return nil, nil, err
		}
	}
	return header.Metadata(), tensors, nil
}

func checksum(metadata map[string]string, tensors Tensors) string {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%s\n%s\n%s\n", metadata[kindKey], metadata[versionKey], metadata[descriptionKey])
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		_, _ = fmt.Fprintf(hash, "%s %s %v\n", name, tensors[name].DType(), tensors[name].Shape())
		_, _ = hash.Write(tensors[name].Data())
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Unmarshal reads the JSON of a description, and applies the upgrades first if its version is not the present one.
func Unmarshal(text []byte, version int, description any, upgrades ...Upgrade) error {
	if version >= Version || len(upgrades) == 0 {
		return json.Unmarshal(text, description)
	}
	fields := map[string]any{}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber() // a seed has more digits than a float64
	if err := decoder.Decode(&fields); err != nil {
		return err
	}
	for _, upgrade := range upgrades {
		upgrade(fields)
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, description)
}
