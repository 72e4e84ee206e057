package logs

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"time"

	"unstick/probes/facts"
)

// Signature recognises a message.
type Signature struct {
	ID       string   `json:"id"`
	Literals []string `json:"literals"`          // the line must hold one of them
	Pattern  string   `json:"pattern,omitempty"` // and must match this too, if given
	Level    Level    `json:"level,omitempty"`
	Fallback bool     `json:"fallback,omitempty"` // it counts only if no other signature knows the line
	// Routine marks a line that a log may have millions of. Only where they begin and end is kept, not their number.
	Routine bool `json:"routine,omitempty"`
}

// Level says which lines a signature may match.
type Level string

// The levels.
const (
	NotInfo     Level = ""        // NCCL prints a warning as INFO where it expects the failure and carries on. So does cuFile
	AnyLevel    Level = "any"     // for what is always INFO
	WarningOnly Level = "warning" // for wording that other programs share: NCCL WARN, or after PyTorch's "Last error:"
)

// Scanner is safe for use by several goroutines.
type Scanner struct {
	prefilter  prefilter
	signatures []compiled // their ids in the prefilter follow those of the markers
}

type compiled struct {
	id                string
	level             Level
	fallback, routine bool
	pattern           func() *regexp.Regexp
}

// NewScanner derives the prefilter from the signatures, whose patterns the caller has validated.
func NewScanner(signatures []Signature) (*Scanner, error) {
	s := &Scanner{signatures: make([]compiled, 0, len(signatures))}
	for id, literals := range markerLiterals {
		for _, literal := range literals {
			s.prefilter.add(literal, id)
		}
	}
	for format, literals := range sideLiterals {
		for _, literal := range literals() {
			s.prefilter.add(literal, side(format).id())
		}
	}
	for i, signature := range signatures {
		for _, literal := range signature.Literals {
			if len(literal) < MinLiteral {
				return nil, fmt.Errorf("signature %s: the literal %q is shorter than %d bytes", signature.ID, literal, MinLiteral)
			}
			s.prefilter.add(literal, int(markerCount)+i)
		}
		s.signatures = append(s.signatures, compiled{signature.ID, signature.Level, signature.Fallback, signature.Routine, lazyPattern(signature.Pattern)})
	}
	return s, nil
}

// Options bound a scan.
type Options struct {
	// Stall is how long one open or read may take before its file is given up; 0 waits for ever.
	Stall time.Duration
	// growing says whether a file is still being written, so that a last line without its end is left for later.
	growing func(facts.LogFile) bool
	// ChunkSize lets tests move the cuts between chunks.
	ChunkSize int
}

// maxSearchers is where reading, which is sequential, becomes the limit.
const maxSearchers = 6

// Scan reads the inputs. What cannot be read is named in the result's files, and the rest is still judged.
// The error is for input past a limit. If ctx ends first, the result holds what was read by then.
func (s *Scanner) Scan(ctx context.Context, inputs []Input, options Options) (facts.Logs, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	searchers := min(runtime.GOMAXPROCS(0), maxSearchers)
	feed := newFeed(ctx, 2*searchers+2, options.ChunkSize)
	for range searchers {
		go func() {
			for c := range feed.unsearched {
				c.dropTornLine(options.growing)
				s.search(c)
				c.searched <- struct{}{}
			}
		}()
	}
	go feed.run(inputs)

	gathered, progress := newGatherer(s), newMeter(ctx, inputs)
	watchdog := time.NewTicker(time.Hour)
	defer watchdog.Stop()
	if options.Stall > 0 {
		watchdog.Reset(options.Stall / stallChecks)
	}
	for {
		select {
		case c, more := <-feed.ordered:
			if !more {
				if errors.Is(feed.err, ErrLimit) {
					return facts.Logs{}, feed.err
				}
				if ctx.Err() != nil {
					gathered.abandon(feed.current(), facts.Failed, outOfTime)
				}
				return gathered.finish(), nil
			}
			<-c.searched
			gathered.apply(c)
			if gathered.refusal != nil {
				return facts.Logs{}, gathered.refusal
			}
			progress.count(c)
			feed.free <- c
		case <-progress.ticks:
			progress.tick(ctx)
		case <-watchdog.C:
			if options.Stall > 0 && feed.stalled() {
				gathered.abandon(feed.current(), facts.TimedOut, fmt.Sprintf("no answer in %v", options.Stall))
				return gathered.finish(), nil
			}
		case <-ctx.Done():
			gathered.abandon(feed.current(), facts.Failed, outOfTime)
			return gathered.finish(), nil
		}
	}
}

const outOfTime = "too large to read in the time allowed"
