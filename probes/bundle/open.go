package bundle

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"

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
	packed, err := Load(name, r)
	if err != nil {
		return nil, err
	}
	return packed.Unpack()
}

// Packed is a bundle that has been read, but neither decoded nor checked, which takes a hundred times as long.
type Packed struct {
	name string
	data []byte
}

// Load is the first half of Read.
func Load(name string, r io.Reader) (Packed, error) {
	head := make([]byte, form.HeadSize)
	n, err := io.ReadFull(r, head)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return Packed{}, err
	}
	if !form.Is(head[:n]) {
		return Packed{}, fmt.Errorf("%s is not a bundle: make one with unstick capture -o FILE", name)
	}
	data, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(head[:n]), r), maxText+1))
	return Packed{name, data}, err
}

// Symptom is the one that the user stated, if the header can be read. Unpack says why not.
func (p Packed) Symptom() string {
	var header Header
	if text, err := form.Text(p.data); err == nil {
		_ = json.NewDecoder(io.LimitReader(text, form.HeadSize)).Decode(&header)
	}
	return header.Symptom
}

// Unpack is the second half of Read.
func (p Packed) Unpack() (*Bundle, error) {
	saved, err := decode(p.data)
	switch {
	case err == nil:
		return saved, nil
	case errors.Is(err, errNewer), errors.Is(err, errTooLarge):
		return nil, fmt.Errorf("cannot open the bundle %s: %w", p.name, err)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return nil, fmt.Errorf("the bundle %s is cut short: copy it again, or ask for a new one", p.name)
	}
	return nil, fmt.Errorf("the bundle %s is damaged (%s): copy it again as a binary file, or ask for a new one", p.name, facts.Clean(err.Error()))
}

var errNewer = errors.New("use a newer unstick")

func decode(data []byte) (*Bundle, error) {
	var size census
	text, err := unpack(data)
	if err == nil {
		err = size.add(text)
	}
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
	if saved.Snapshot, err = mergeUpdates(text, size.ends, saved.Updates); err != nil {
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
	// gzip ends with its length, unless it is damaged.
	const usualRatioAtMost = 32
	expected := len(data)
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		expected = int(min(int64(binary.LittleEndian.Uint32(data[len(data)-4:])), usualRatioAtMost*int64(len(data)), maxText))
	}
	text := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
	_, err = text.ReadFrom(io.LimitReader(r, maxText+1))
	return text.Bytes(), err
}

// piece is a run of updates that one core decodes.
type piece struct {
	text    []byte
	values  int
	updates []facts.Snapshot
	err     error // after the updates
}

// cut parts what follows the two headers, at the ends of its values. head is the second header.
func cut(text []byte, ends []int) (head []byte, pieces []piece) {
	const pieceSize = 256 << 10
	if len(ends) < 2 {
		return nil, []piece{{text: text[ends[0]:]}}
	}
	from, values := ends[1], 0
	for _, end := range ends[2:] {
		values++
		if end-from >= pieceSize {
			pieces, from, values = append(pieces, piece{text: text[from:end], values: values}), end, 0
		}
	}
	return text[ends[0]:ends[1]], append(pieces, piece{text: text[from:], values: values})
}

// decode stops after the most that the piece can rightly hold. A bare "null" is an update that no census counts.
func (p *piece) decode(head []byte) {
	for update, err := range facts.Decode(io.MultiReader(bytes.NewReader(head), bytes.NewReader(p.text))) {
		p.err = err
		if err == nil {
			p.updates = append(p.updates, update)
		}
		if len(p.updates) > p.values {
			p.err = errors.New("a line of it is no update")
			return
		}
	}
}

func mergeUpdates(text []byte, ends []int, want int) (snapshot facts.Snapshot, err error) {
	if len(bytes.TrimSpace(text[ends[0]:])) == 0 {
		return snapshot, io.ErrUnexpectedEOF
	}
	head, pieces := cut(text, ends)
	onEachCore(len(pieces), func(i int) { pieces[i].decode(head) })
	got, nodes := 0, []facts.Node(nil) // merged at once, since each merge copies the list
	for _, p := range pieces {
		if got += len(p.updates); got > want {
			return snapshot, errors.New("something follows its end")
		}
		if p.err != nil {
			return snapshot, p.err
		}
		for _, update := range p.updates {
			nodes, update.Nodes = append(nodes, update.Nodes...), nil
			snapshot = snapshot.Merge(update)
		}
	}
	if got < want {
		return snapshot, io.ErrUnexpectedEOF
	}
	return snapshot.Merge(facts.Snapshot{Nodes: nodes}), nil
}

func onEachCore(count int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range count {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait() // none fails
}
