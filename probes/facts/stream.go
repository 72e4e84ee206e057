package facts

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
)

// StreamVersion numbers the encoding: JSON Lines, a header and then updates to merge in order.
// Fields are only ever added, so it rises only for a change that an older reader would misread.
const StreamVersion = 1

type header struct {
	Version int `json:"unstick_facts"`
}

// Encoder writes a stream of updates. Several goroutines may share one.
type Encoder struct {
	mu   sync.Mutex
	json *json.Encoder
}

// NewEncoder writes the header of a stream.
func NewEncoder(w io.Writer) (*Encoder, error) {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return &Encoder{json: encoder}, encoder.Encode(header{StreamVersion})
}

// Encode writes one update.
func (e *Encoder) Encode(update Snapshot) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.json.Encode(update)
}

// Decode yields the updates of a stream, and ends after the first error.
func Decode(r io.Reader) iter.Seq2[Snapshot, error] {
	return func(yield func(Snapshot, error) bool) {
		decoder := json.NewDecoder(r)
		if err := readHeader(decoder); err != nil {
			yield(Snapshot{}, err)
			return
		}
		for {
			var update Snapshot
			err := decoder.Decode(&update)
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(Snapshot{}, fmt.Errorf("damaged stream of facts: %w", err))
				return
			}
			if !yield(update, nil) {
				return
			}
		}
	}
}

func readHeader(decoder *json.Decoder) error {
	var head header
	if err := decoder.Decode(&head); err != nil || head.Version < 1 {
		return errors.New("not a stream of unstick facts")
	}
	if head.Version > StreamVersion {
		return fmt.Errorf("the facts have format %d and this unstick reads up to %d: use a newer unstick", head.Version, StreamVersion)
	}
	return nil
}
