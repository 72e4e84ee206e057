package logs

import (
	"bytes"
	"context"
	"sync/atomic"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// progressGap is as often as a figure can be read.
const progressGap = 200 * time.Millisecond

type progressKey struct{}

// WithProgress makes each Scan or Browse under the context say how far it has come: at once, and then several times
// a second, but never after it has returned.
func WithProgress(ctx context.Context, report func(facts.Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// meter reports to whoever asked through WithProgress. With nobody, it never ticks.
type meter struct {
	ticks  <-chan time.Time
	report func(facts.Progress)
	began  time.Time
	read   facts.Progress
	before int64 // the bytes of the files before the current one

	inputs []Input // until they are being measured
	total  atomic.Pointer[facts.Progress]
}

func newMeter(ctx context.Context, inputs []Input) *meter {
	m := &meter{began: time.Now(), inputs: inputs}
	m.total.Store(&facts.Progress{})
	if m.report, _ = ctx.Value(progressKey{}).(func(facts.Progress)); m.report != nil {
		m.ticks = time.Tick(progressGap)
		m.report(m.read)
	}
	return m
}

func (m *meter) count(c *chunk) {
	if c.first {
		m.before, m.read.Files = m.read.Bytes, m.read.Files+1
	}
	m.read.Bytes = m.before + c.file.Bytes
}

// tick measures the inputs only once they have proved slow, and on the side, since a file system may not answer.
func (m *meter) tick(ctx context.Context) {
	if inputs := m.inputs; inputs != nil {
		m.inputs = nil
		go func() { m.total.Store(new(measure(ctx, inputs))) }()
	}
	total := m.total.Load()
	m.read.TotalBytes, m.read.TotalFiles, m.read.Elapsed = total.TotalBytes, total.TotalFiles, time.Since(m.began)
	m.report(m.read)
}

// measure leaves out the total of bytes where that is not what a scan will count: for a pipe, or what is compressed.
func measure(ctx context.Context, inputs []Input) (total facts.Progress) {
	const sniffed = 16 // files; the rest of a folder is like them
	known := true
	for _, input := range inputs {
		if input.Path == "" {
			file, size := plainFile(input.Stream)
			total.TotalBytes, known = total.TotalBytes+size, known && file != nil
			continue
		}
		for path, info := range filesAt(ctx, input.Path) {
			total.TotalBytes, total.TotalFiles = total.TotalBytes+info.Size(), total.TotalFiles+1
			known = known && (total.TotalFiles > sniffed && info.Size() < maxLine || !isPacked(path))
		}
	}
	if !known {
		total.TotalBytes = 0
	}
	return total
}

func isPacked(path string) bool {
	const longestMagic = 8
	head, _ := host.Head(path, longestMagic)
	for _, form := range decompressors {
		if bytes.HasPrefix(head, []byte(form.magic)) {
			return true
		}
	}
	return bytes.HasPrefix(head, []byte(zipMagic))
}
