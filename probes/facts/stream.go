package facts

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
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
		// These read what encoding/json does, but in one pass over the text, where it takes two.
		decoder := jsontext.NewDecoder(r, jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))
		if err := readHeader(decoder); err != nil {
			yield(Snapshot{}, err)
			return
		}
		for {
			var update Snapshot
			err := jsonv2.UnmarshalDecode(decoder, &update)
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

func readHeader(decoder *jsontext.Decoder) error {
	var head header
	if err := jsonv2.UnmarshalDecode(decoder, &head); err != nil || head.Version < 1 {
		return errors.New("not a stream of unstick facts")
	}
	if head.Version > StreamVersion {
		return fmt.Errorf("the facts have format %d and this unstick reads up to %d: use a newer unstick", head.Version, StreamVersion)
	}
	return nil
}
