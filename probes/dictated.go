package probes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/logs"
)

// maxPiped bounds what is kept in memory of a pipe, which has to be read again with each paste.
const maxPiped = 64 << 20

// Dictated supplies what someone at another machine has sent: files, and pasted text. It never probes this one.
type Dictated struct {
	Paths      []string
	Stdin      io.Reader // for "-"
	Timeout    time.Duration
	Signatures []logs.Signature

	pastes atomic.Pointer[[]string]
	mu     sync.Mutex
	piped  map[string][]byte
}

// SetPastes gives all the pasted texts for the rounds to come.
func (d *Dictated) SetPastes(pastes []string) { d.pastes.Store(&pastes) }

// Collect reads the files and the pastes together, since one may explain another.
func (d *Dictated) Collect(ctx context.Context, _ int, send func(facts.Snapshot)) error {
	inputs, err := d.inputs()
	if err != nil {
		return err
	}
	update := facts.Snapshot{Now: time.Now(), Dictated: true}
	if len(inputs) > 0 {
		found, err := scanSupplied(ctx, d.Signatures, inputs, d.Timeout)
		if err != nil {
			return err
		}
		update.Logs = facts.Read("the text given", update.Now, found, nil)
	}
	send(update)
	return nil
}

func (d *Dictated) inputs() (inputs []logs.Input, err error) {
	for _, path := range d.Paths {
		input := logs.Input{Name: path, Path: path}
		if path == "-" {
			input, err = d.remembered("stdin", func() (io.ReadCloser, error) { return io.NopCloser(d.Stdin), nil })
		} else if d.isPipe(path) {
			input, err = d.remembered(path, func() (io.ReadCloser, error) { return os.Open(path) })
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, err)
		}
		inputs = append(inputs, input)
	}
	if pastes := d.pastes.Load(); pastes != nil {
		for i, text := range *pastes {
			inputs = append(inputs, logs.Input{Name: fmt.Sprint("paste-", i+1), Stream: strings.NewReader(text)})
		}
	}
	return inputs, nil
}

// isPipe leaves a path that does not answer to the scanner, which reports that.
func (d *Dictated) isPipe(path string) bool {
	info, err := host.Within(d.Timeout, func() (os.FileInfo, error) { return os.Stat(path) })
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// remembered reads a pipe once.
func (d *Dictated) remembered(name string, open func() (io.ReadCloser, error)) (logs.Input, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, known := d.piped[name]; !known {
		pipe, err := open()
		if err != nil {
			return logs.Input{}, err
		}
		text, err := io.ReadAll(io.LimitReader(pipe, maxPiped+1))
		if len(text) > maxPiped {
			err = fmt.Errorf("it has more than %d MiB, so save it as a file", maxPiped>>20)
		}
		if err = errors.Join(err, pipe.Close()); err != nil {
			return logs.Input{}, err
		}
		if d.piped == nil {
			d.piped = map[string][]byte{}
		}
		d.piped[name] = text
	}
	return logs.Input{Name: name, Stream: bytes.NewReader(d.piped[name])}, nil
}

// Excerpt reads a file again. A paste has only the excerpts that the scan kept.
func (d *Dictated) Excerpt(ctx context.Context, file facts.LogFile, line int) (facts.Excerpt, error) {
	return (&Collector{Timeout: d.Timeout}).Excerpt(ctx, file, line)
}

func scanSupplied(ctx context.Context, signatures []logs.Signature, inputs []logs.Input, stall time.Duration) (facts.Logs, error) {
	scanner, err := logs.NewScanner(signatures)
	if err != nil {
		return facts.Logs{}, err
	}
	found, err := scanner.Scan(ctx, inputs, logs.Options{Stall: stall})
	found.Supplied = true
	return found, errors.Join(err, ctx.Err(), nothingReadable(found.Files))
}
