package bundle

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"unstick/probes/bundle/form"
	"unstick/probes/facts"
)

// Open reads a bundle's file. Nothing is returned unless the whole of it is sound.
func Open(path string) (*Bundle, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(path, file)
}

// Read is Open for a stream. The name is for messages.
func Read(name string, r io.Reader) (*Bundle, error) {
	head := make([]byte, form.HeadSize)
	n, err := io.ReadFull(r, head)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	if !form.Is(head[:n]) {
		return nil, fmt.Errorf("%s is not a bundle: make one with unstick capture -o FILE", name)
	}
	data, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(head[:n]), r), maxText+1))
	if err != nil {
		return nil, err
	}
	saved, err := decode(data)
	switch {
	case err == nil:
		return saved, nil
	case errors.Is(err, errNewer), errors.Is(err, errTooLarge):
		return nil, fmt.Errorf("cannot open the bundle %s: %w", name, err)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return nil, fmt.Errorf("the bundle %s is cut short: copy it again, or ask for a new one", name)
	}
	return nil, fmt.Errorf("the bundle %s is damaged (%s): copy it again as a binary file, or ask for a new one", name, facts.Clean(err.Error()))
}

var errNewer = errors.New("use a newer unstick")

func decode(data []byte) (*Bundle, error) {
	text, err := unpack(data)
	if err != nil {
		return nil, err
	}
	// A later format may change anything but its number.
	var number struct {
		Format int `json:"unstick_bundle"`
	}
	if err := json.NewDecoder(bytes.NewReader(text)).Decode(&number); err != nil {
		return nil, err
	}
	if number.Format > Format {
		return nil, fmt.Errorf("it has format %d, and this unstick reads up to %d: %w", number.Format, Format, errNewer)
	}
	var saved Bundle
	decoder := json.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&saved.Header); err != nil {
		return nil, err
	}
	if saved.Format < 1 || saved.Updates < 1 {
		return nil, errors.New("its header is not valid")
	}
	if saved.Snapshot, err = join(text[decoder.InputOffset():], saved.Updates); err != nil {
		return nil, err
	}
	return &saved, admit(&saved)
}

// unpack reads to the end, where gzip checks its length and its checksum.
func unpack(data []byte) ([]byte, error) {
	r, err := form.Text(data)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(r, maxText+1))
	if err != nil {
		return nil, err
	}
	return text, checkSize(text)
}

func join(stream []byte, want int) (snapshot facts.Snapshot, err error) {
	if len(bytes.TrimSpace(stream)) == 0 {
		return snapshot, io.ErrUnexpectedEOF
	}
	got, nodes := 0, []facts.Node(nil) // merged at once, since each merge copies the list
	for update, err := range facts.Decode(bytes.NewReader(stream)) {
		if err != nil {
			return snapshot, err
		}
		if got++; got > want {
			return snapshot, errors.New("something follows its end")
		}
		nodes, update.Nodes = append(nodes, update.Nodes...), nil
		snapshot = snapshot.Merge(update)
	}
	if got < want {
		return snapshot, io.ErrUnexpectedEOF
	}
	return snapshot.Merge(facts.Snapshot{Nodes: nodes}), nil
}
