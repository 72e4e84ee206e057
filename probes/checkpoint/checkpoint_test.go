package checkpoint

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"unstick/probes/facts"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(name string) []byte { return must(os.ReadFile("../../testdata/checkpoints/" + name)) }

func temporary(t testing.TB) *os.File {
	file := must(os.CreateTemp(t.TempDir(), ""))
	t.Cleanup(func() { file.Close() })
	return file
}

func read(file *os.File) (found facts.Checkpoint, reads int, err error) {
	found, err = Read(file, must(file.Stat()).Size(), func() { reads++ })
	return found, reads, err
}

func readBytes(file *os.File, content []byte) (facts.Checkpoint, error) {
	must(0, file.Truncate(int64(must(file.WriteAt(content, 0)))))
	found, _, err := read(file)
	return found, err
}

func outline(c facts.Checkpoint) string {
	return fmt.Sprintf("%d tensors, %d unaligned, %d reserved, %d zero, %d at the end", c.Tensors, c.Unaligned.Count, c.Reserved.Count, c.Zero.Count, c.ZeroAtEnd.Count)
}

// skipping leaves a hole for each write of nothing, as skip_data does.
type skipping struct {
	*bufio.Writer
	file *os.File
}

var nothing = make([]byte, 1<<26)

func (s skipping) Write(p []byte) (int, error) {
	if len(p) == 0 || &p[0] != &nothing[0] {
		return s.Writer.Write(p)
	}
	must(0, s.Flush())
	_, err := s.file.Seek(int64(len(p)), io.SeekCurrent)
	return len(p), err
}

// reserve writes a checkpoint of equal tensors without their bytes.
func reserve(t testing.TB, tensors int, size int64) *os.File {
	file := temporary(t)
	out := skipping{bufio.NewWriter(file), file}
	archive := zip.NewWriter(out)
	must(must(archive.CreateHeader(&zip.FileHeader{Name: "model/data.pkl"})).Write([]byte("\x80\x02}.")))
	for key := range tensors {
		entry := must(archive.CreateRaw(&zip.FileHeader{Name: fmt.Sprint("model/data/", key), CompressedSize64: uint64(size), UncompressedSize64: uint64(size)}))
		must(0, archive.Flush())
		for left := size; left > 0; left -= int64(len(nothing)) {
			must(entry.Write(nothing[:min(left, int64(len(nothing)))]))
		}
	}
	must(0, errors.Join(archive.Close(), out.Flush()))
	return file
}

func TestWhatPyTorchWrites(t *testing.T) {
	for name, want := range map[string]string{
		"default.pt":      "3 tensors, 3 unaligned, 0 reserved, 0 zero, 0 at the end",
		"aligned.pt":      "3 tensors, 0 unaligned, 0 reserved, 0 zero, 0 at the end",
		"reserved.pt":     "3 tensors, 0 unaligned, 3 reserved, 3 zero, 3 at the end",
		"filled.pt":       "3 tensors, 0 unaligned, 3 reserved, 1 zero, 1 at the end",
		"no-checksums.pt": "3 tensors, 0 unaligned, 3 reserved, 1 zero, 1 at the end",
	} {
		found, err := readBytes(temporary(t), fixture(name))
		if got := outline(found); err != nil || got != want || found.NoChecksums != (name == "no-checksums.pt") || !must(Recognise(fixture(name)[:HeadSize])) {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, want)
		}
	}
	if _, err := readBytes(temporary(t), fixture("joined.distcp")); !errors.Is(err, ErrJoined) {
		t.Errorf("a shard of a distributed checkpoint: %v", err)
	}
}

func TestRecognise(t *testing.T) {
	var logs bytes.Buffer
	archive := zip.NewWriter(&logs)
	must(archive.Create("run/data.pkl"))
	archive.Close()
	for head, want := range map[string]error{
		string(fixture("legacy.pt")): ErrLegacy,
		"\x1f\x8b\x00\x00\x00\x00\x00\x00" + `{"__metadata__":{"format":"pt"}}`: ErrSafetensors,
		`12:00:01{"level":"info","msg":"a log line"}`:                           nil,
		logs.String(): nil,
		"PK\x03\x04":  nil,
	} {
		if saved, err := Recognise([]byte(head)); saved || !errors.Is(err, want) {
			t.Errorf("%.20q: got %v, %v; want %v", head, saved, err, want)
		}
	}
}

func TestHoles(t *testing.T) {
	const size = 8 << 20
	file := reserve(t, 4, size)
	before, _, _ := read(file)
	if before.Holes.Count == 0 {
		t.Skip("this file system does not report holes")
	}
	ones, at := bytes.Repeat([]byte{1}, size), before.Examined.First
	must(file.WriteAt(ones, at[0].Offset))
	must(file.WriteAt(make([]byte, size), at[1].Offset)) // truly zero
	must(file.WriteAt(ones[:size/2], at[2].Offset))      // a short write
	found, _, err := read(file)
	if holes := found.Holes; err != nil || holes.Count != 2 || holes.First[0].Key != 2 || holes.Bytes > size*3/2 || holes.Bytes < size {
		t.Errorf("%v: %+v", err, holes)
	}
	if found.Zero.Count != 2 || found.ZeroAtEnd.Count != 1 {
		t.Error(outline(found))
	}
}

func TestTheWorkDoesNotGrowWithSize(t *testing.T) {
	_, few, _ := read(reserve(t, 20, 1<<16))
	found, reads, err := read(reserve(t, 20, 5e9))
	if err != nil || found.Zero.Bytes != 100e9 || reads > few+4 {
		t.Errorf("%v: %d bytes of zeros in %d reads, against %d for a small file", err, found.Zero.Bytes, reads, few)
	}
}

func TestVeryManyTensorsAreSampled(t *testing.T) {
	const tensors = maxExamined + 1000
	if found, _, err := read(reserve(t, tensors, 8)); err != nil || found.Tensors != tensors || found.Examined.Count > maxExamined {
		t.Errorf("%v: %d of %d were examined", err, found.Examined.Count, found.Tensors)
	}
}

func TestSpreadYieldsEachOnce(t *testing.T) {
	for n := range 70 {
		if got := slices.Sorted(spread(n)); len(got) != n || len(slices.Compact(got)) != n || n > 0 && got[n-1] != n-1 {
			t.Errorf("%d: %v", n, got)
		}
	}
}

func TestDamage(t *testing.T) {
	file, whole := temporary(t), fixture("default.pt")
	rapid.Check(t, func(t *rapid.T) {
		if found, err := readBytes(file, whole[:rapid.IntRange(1, len(whole)-1).Draw(t, "cut")]); err != nil || !found.NoIndex {
			t.Errorf("a cut file gives %+v, %v", found, err)
		}
		damaged := slices.Clone(whole)
		damaged[len(whole)-rapid.IntRange(1, 800).Draw(t, "from the end")] = rapid.Byte().Draw(t, "byte")
		if found, _ := readBytes(file, damaged); found.Examined.Bytes < 0 || found.Examined.Bytes > int64(3*len(whole)) {
			t.Errorf("a damaged index gives %+v", found)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, shape := range []struct {
		tensors int
		size    int64
	}{{300, 1 << 16}, {300, 333e6}, {1e6, 8}} {
		b.Run(fmt.Sprintf("%dx%d", shape.tensors, shape.size), func(b *testing.B) {
			file := reserve(b, shape.tensors, shape.size)
			for b.Loop() {
				if found, _, err := read(file); err != nil || found.Tensors != shape.tensors {
					b.Fatal(found.Tensors, err)
				}
			}
		})
	}
}
