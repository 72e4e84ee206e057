package logs

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	bundle "unstick/probes/bundle/form"
	"unstick/probes/checkpoint"
	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/recorder"
)

const (
	maxFiles = 1_000_000
	// maxNesting counts archives within archives. Compression may wrap each of them, and the file inside.
	maxNesting = 3
	maxLayers  = 2*maxNesting + 1
	// maxHeldZip bounds a zip that is not a file of its own. Its index is at its end, so it must be held in memory.
	maxHeldZip = 128 << 20
)

const zipMagic = "PK\x03\x04"

var errBundle = errors.New("it is a bundle, not a log: open it as a file by itself, with unstick FILE")

// Input is a file, a folder or a stream.
type Input struct {
	Name   string    // for people
	Path   string    // empty for a stream
	Stream io.Reader // read when Path is empty
	// Found marks a path that unstick found rather than the user named. It is read only if it is a plain file.
	Found bool
}

// textSink receives each file, decompressed and in UTF-8.
type textSink interface {
	begin(facts.LogFile) error
	text(facts.LogFile, io.Reader) error
}

// errEnough is how a sink ends a walk once it has what it came for.
var errEnough = errors.New("enough")

// walker opens folders, archives and compression. Its errors end the whole walk; a file's own go to the sink.
type walker struct {
	sink    textSink
	visited map[string]bool // folders, so that a loop of links ends
	// checkpoints is nil where they are passed over: one that a running job holds open is still being written.
	checkpoints checkpointSink
	named       facts.Path // the input, if the user gave it
	layers      *[maxLayers + 1]layer
}

func walk(input Input, sink textSink) error {
	w := walker{sink: sink, visited: map[string]bool{}, layers: new([maxLayers + 1]layer)}
	if !input.Found {
		w.checkpoints, _ = sink.(checkpointSink)
	}
	file := facts.LogFile{Name: facts.Path(facts.Clean(input.Name)), Via: facts.Path(input.Path)}
	if !input.Found {
		w.named = file.Name
	}
	if err := sink.begin(file); err != nil {
		return err
	}
	if input.Path == "" {
		return w.unwrap(file, input.Stream, depth{})
	}
	info, err := os.Stat(input.Path)
	if err == nil && !input.Found && info.Mode()&fs.ModeNamedPipe != 0 {
		// As in "unstick <(kubectl logs pod)". It cannot be read twice, and may be slow.
		file.Via = ""
		if err := sink.begin(file); err != nil {
			return err
		}
		pipe, err := os.Open(input.Path)
		if err != nil {
			return w.fail(file, err)
		}
		defer pipe.Close()
		return w.unwrap(file, pipe, depth{})
	}
	if err == nil && input.Found && !info.Mode().IsRegular() {
		return nil
	}
	return w.path(file, info, err)
}

// failing is a file that cannot be read.
type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

func (w walker) fail(file facts.LogFile, err error) error {
	return w.sink.text(file, failing{err})
}

func (w walker) path(file facts.LogFile, info fs.FileInfo, err error) error {
	if err != nil {
		return w.fail(file, err)
	}
	if info.IsDir() {
		return w.folder(file)
	}
	opened, err := host.OpenRegular(string(file.Via))
	if err != nil {
		return w.fail(file, err)
	}
	defer opened.Close()
	file.Modified = info.ModTime()
	return w.unwrap(file, opened, depth{})
}

func (w walker) folder(dir facts.LogFile) error {
	resolved, _ := filepath.EvalSymlinks(string(dir.Via))
	if w.visited[resolved] {
		return nil
	}
	w.visited[resolved] = true
	entries, err := os.ReadDir(string(dir.Via))
	if err != nil {
		return w.fail(dir, err)
	}
	if len(entries) > maxFiles {
		return fmt.Errorf("%w: more than %d files", ErrLimit, maxFiles)
	}
	for _, entry := range entries {
		file := facts.LogFile{Name: below(dir.Name, entry.Name()), Via: facts.Path(filepath.Join(string(dir.Via), entry.Name()))}
		if err := w.sink.begin(file); err != nil {
			return err
		}
		info, err := os.Stat(string(file.Via))
		brokenLink := err != nil && entry.Type()&fs.ModeSymlink != 0 && !errors.Is(err, fs.ErrPermission)
		if brokenLink || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			continue
		}
		if err := w.path(file, info, err); err != nil {
			return err
		}
	}
	return nil
}

func below(parent facts.Path, name string) facts.Path {
	return facts.Path(filepath.Join(string(parent), facts.Clean(name)))
}

// depth is how far inside a file the walk is.
type depth struct{ archives, layers int }

// unwrap recognises a form by its content, never by its name.
func (w walker) unwrap(file facts.LogFile, source io.Reader, at depth) error {
	at.layers++
	if at.archives > maxNesting || at.layers > maxLayers+1 {
		return fmt.Errorf("%w: %s is more than %d archives deep", ErrLimit, file.Name, maxNesting)
	}
	const tarMagicAt = 257
	kept := &w.layers[at.layers-1]
	r := &kept.buffered
	r.Reset(source)
	head, err := r.Peek(checkpoint.HeadSize)
	// What is packed is looked at again once it is unpacked.
	if bundle.IsAsItStands(head) {
		return w.fail(file, errBundle)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return w.sink.text(file, io.MultiReader(bytes.NewReader(head), failing{err}))
	}
	// This comes early, since the length that begins a safetensors file may look like any magic number.
	if saved, err := checkpoint.Recognise(head); err != nil {
		return w.fail(file, err)
	} else if saved {
		if err := w.checkpoint(file, source); !errors.Is(err, checkpoint.ErrOtherZip) {
			return err
		}
	}
	for _, form := range decompressors {
		if bytes.HasPrefix(head, []byte(form.magic)) {
			inner, err := form.open(kept)
			if err != nil {
				return w.fail(file, err)
			}
			return w.unwrap(file, inner, at)
		}
	}
	switch {
	case bytes.HasPrefix(head, []byte(zipMagic)):
		return w.zip(file, source, r, depth{at.archives + 1, at.layers})
	case len(head) > tarMagicAt && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar")):
		return w.tar(file, r, depth{at.archives + 1, at.layers})
	case len(head) > 0 && head[0] >= 0xef: // may begin a byte order mark
		r = inUTF8(r, head)
		if head, err = r.Peek(checkpoint.HeadSize); err != nil && !errors.Is(err, io.EOF) {
			return w.sink.text(file, io.MultiReader(bytes.NewReader(head), failing{err}))
		}
	}
	switch isDump, err := recorder.Recognise(head); {
	case err != nil && file.Name == w.named: // other pickles lie in every checkpoint's folder, and are no problem there
		return w.fail(file, err)
	case isDump:
		return w.dump(file, r)
	}
	return w.sink.text(file, r)
}

func (w walker) member(archive facts.LogFile, name string, content io.Reader, at depth) error {
	archive.Name, archive.Member = below(archive.Name, name), below(archive.Member, name)
	if err := w.sink.begin(archive); err != nil {
		return err
	}
	return w.unwrap(archive, content, at)
}

func (w walker) tar(file facts.LogFile, r io.Reader, at depth) error {
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return w.fail(file, err)
		case header.Typeflag == tar.TypeReg:
			if err := w.member(file, header.Name, archive, at); err != nil {
				return err
			}
			w.skip(archive)
		}
	}
}

func (w walker) zip(file facts.LogFile, source, buffered io.Reader, at depth) error {
	archive, err := openZip(source, buffered)
	if err != nil {
		return w.fail(file, err)
	}
	for _, entry := range archive.File {
		if !entry.Mode().IsRegular() {
			continue
		}
		content, err := entry.Open()
		if err != nil {
			content = io.NopCloser(failing{err})
		}
		err = w.member(file, entry.Name, content, at)
		content.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func openZip(source, buffered io.Reader) (*zip.Reader, error) {
	if file, size := plainFile(source); file != nil {
		return zip.NewReader(file, size)
	}
	held, err := io.ReadAll(io.LimitReader(buffered, maxHeldZip))
	if err != nil {
		return nil, err
	}
	if len(held) == maxHeldZip {
		return nil, errors.New("a zip of over 128 MiB must be a file of its own: unpack or save it first")
	}
	return zip.NewReader(bytes.NewReader(held), int64(len(held)))
}

// describe words a file's problem without its name, which is shown beside it.
func describe(err error) string {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "cut short"
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return facts.Clean(err.Error())
}
