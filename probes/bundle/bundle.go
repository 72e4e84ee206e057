// Package bundle saves a Snapshot in one file, and opens such a file on any machine. docs/bundles.md has the format.
package bundle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"github.com/klauspost/compress/gzip"

	"unstick/probes/bundle/form"
	"unstick/probes/facts"
)

// Format rises only for a change that an older reader would misread. Every earlier format must still open.
const Format = 1

// Header is the first line of a bundle.
type Header struct {
	Format  int       `json:"unstick_bundle"` // first, so that a file can be recognised by how it begins
	Version string    `json:"version"`        // of the unstick that saved it
	Saved   time.Time `json:"saved"`
	Symptom string    `json:"symptom,omitempty"` // as the user stated it
	Aliased bool      `json:"aliased"`
	Table   string    `json:"table,omitempty"` // the fingerprint of the table that the aliases are from
	Updates int       `json:"updates"`         // how many follow, so that a cut shows even in an unpacked copy
}

// Bundle is a Snapshot, with what is known of its saving.
type Bundle struct {
	Header
	Snapshot facts.Snapshot
}

// Encode gives the bytes of a bundle. The caller has given the Snapshot its aliases, if it is to have any.
// table says where they are from, without which the bundle joins no other.
func Encode(snapshot facts.Snapshot, symptom, table string) ([]byte, error) {
	updates := split(snapshot)
	header := Header{Format, Version(), time.Now().UTC().Truncate(time.Second), symptom, snapshot.Aliased, table, len(updates)}
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, packing) // the level is valid
	packer.Comment = form.Comment
	// One core packs a line while another writes the next.
	text, lines := io.Pipe()
	go func() { lines.CloseWithError(write(&measured{to: lines}, header, updates)) }()
	if _, err := io.CopyBuffer(packer, text, make([]byte, 1<<20)); err != nil {
		return nil, fmt.Errorf("cannot make a bundle: %w", err)
	}
	err := packer.Close()
	return packed.Bytes(), err
}

// packing is gzip's level. The highest takes three times as long.
const packing = 7

func write(w io.Writer, header Header, updates []facts.Snapshot) error {
	err := json.NewEncoder(w).Encode(header)
	encoder, headErr := facts.NewEncoder(w)
	err = cmp.Or(err, headErr)
	for i := 0; i < len(updates) && err == nil; i++ {
		err = encoder.Encode(updates[i])
	}
	return err
}

// measured refuses now what would be refused on opening, while the job is still there to be captured another way.
// Each write must be of whole lines.
type measured struct {
	census
	to io.Writer
}

func (m *measured) Write(lines []byte) (int, error) {
	if err := m.add(lines); err != nil {
		return 0, err
	}
	return m.to.Write(lines)
}

// split gives the user's part, each node and the logs a line of their own, for whoever reads the file by eye.
func split(snapshot facts.Snapshot) []facts.Snapshot {
	rest := snapshot
	rest.Nodes, rest.Logs = nil, facts.Fact[facts.Logs]{}
	updates := []facts.Snapshot{rest}
	for _, node := range snapshot.Nodes {
		updates = append(updates, facts.Snapshot{Nodes: []facts.Node{node}})
	}
	if snapshot.Logs.State != facts.NotCollected {
		updates = append(updates, facts.Snapshot{Logs: snapshot.Logs})
	}
	return updates
}

// release is set by the linker, for the packages.
var release string

// Version is the release, or else the module's version or the commit, as the Go tool recorded it.
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "development build"
}
