package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	// stillSaving is how lately a file must have changed for its save to be perhaps under way.
	stillSaving = time.Minute
	// A sparse copy turns tensors that are truly zero into holes too. Biases are smaller than this, and a smaller share.
	largestBias, biasShare = 1 << 20, 0.01
	// lostShare is how much of a file's end must be zeros to suggest a save that stopped, when there are no holes to tell.
	lostShare = 0.1
)

// savedFile is a checkpoint with the file that it is.
type savedFile struct {
	facts.Checkpoint
	file facts.LogFile
}

func checkpointSound(c *Case) Outcome {
	if c.Logs == nil || len(c.Logs.Checkpoints) == 0 {
		return skipped("no .pt file was given")
	}
	var unwritten, unaligned []verdict.Finding
	var all facts.Checkpoint
	var evidence []verdict.Evidence
	for _, checkpoint := range c.Logs.Checkpoints {
		s := savedFile{checkpoint, c.Logs.Files[checkpoint.File]}
		unwritten, unaligned = append(unwritten, s.unwritten(c.Now)...), append(unaligned, s.unaligned()...)
		all.NoIndex = all.NoIndex || s.NoIndex
		all.Tensors, all.Examined.Count, all.Zero.Count = all.Tensors+s.Tensors, all.Examined.Count+s.Examined.Count, all.Zero.Count+s.Zero.Count
		evidence = append(evidence, s.layout())
	}
	var outcome Outcome
	if len(unwritten)+len(unaligned) > 0 {
		outcome = found(slices.Concat(worstFile(unwritten), worstFile(unaligned))...)
	} else {
		outcome = pass(soundDetail(all)).showing(evidence...)
	}
	// A sample shows the alignment, which is one setting for the file, but not that every tensor was written.
	if len(unwritten) == 0 && all.Examined.Count == all.Tensors {
		outcome.RulesOut = append(outcome.RulesOut, "gds.unwritten")
	}
	if len(unaligned) == 0 && !all.NoIndex {
		outcome.RulesOut = append(outcome.RulesOut, "gds.unaligned")
	}
	return outcome
}

func soundDetail(all facts.Checkpoint) string {
	detail := count(all.Tensors, "tensor") + ", aligned and written"
	switch {
	case all.Tensors == 0:
		return "It holds no tensors"
	case all.Examined.Count < all.Tensors:
		detail = fmt.Sprintf("A sample of %d of %s", all.Examined.Count, detail)
	}
	if all.Zero.Count > 0 {
		detail += fmt.Sprintf("; %d %s zeros, as a bias may", all.Zero.Count, verb(all.Zero.Count, "holds", "hold"))
	}
	return detail
}

// worstFile lets the surest finding speak for all files, each of which adds a line of evidence.
func worstFile(findings []verdict.Finding) []verdict.Finding {
	if len(findings) < 2 {
		return findings
	}
	slices.SortStableFunc(findings, surestFirst)
	worst, others := findings[0], findings[1:]
	worst.Summary += fmt.Sprintf(" See also %s.", count(len(others), "other file"))
	for _, other := range others[:min(len(others), verdict.MaxEvidence)] {
		worst.Evidence = append(worst.Evidence, other.Evidence[0])
	}
	return []verdict.Finding{worst}
}

func (s savedFile) layout() verdict.Evidence {
	if s.NoIndex {
		return reading(string(s.file.Name), "%d bytes that begin as torch.save's zip, without a valid index", s.file.Bytes)
	}
	return reading(string(s.file.Name), "%s: %d unaligned, %d without checksum, %d zeros, %d with holes",
		s.scope(), s.Unaligned.Count, s.Reserved.Count, s.Zero.Count, s.Holes.Count)
}

func (s savedFile) scope() string {
	if s.Examined.Count < s.Tensors {
		return count(s.Examined.Count, "sampled tensor")
	}
	return count(s.Tensors, "tensor")
}

func (s savedFile) finding(cause string, confidence verdict.Confidence, summary string, examples facts.Tensors, describe func(facts.Tensor) string) verdict.Finding {
	values := map[string]string{}
	if s.file.Via != "" {
		values["checkpoint"] = s.file.Name.AsArgument()
	}
	evidence := []verdict.Evidence{s.layout()}
	for _, t := range examples.First {
		evidence = append(evidence, reading(fmt.Sprintf("%s, data/%d", s.file.Name, t.Key), "%s at offset %d: %s", size(float64(t.Bytes)), t.Offset, describe(t)))
	}
	return verdict.Finding{Cause: cause, Confidence: confidence, Summary: summary, Evidence: evidence, Values: values}
}

func (s savedFile) unwritten(now time.Time) []verdict.Finding {
	confidence, summary, examples := s.judgeContent()
	if confidence == "" {
		return nil
	}
	if age := now.Sub(s.file.Modified); age.Abs() < stillSaving {
		summary += " It changed " + span(age) + " ago, so its save may still be running."
		if confidence == verdict.Confirmed {
			confidence = verdict.Likely
		}
	}
	finding := s.finding("gds.unwritten", confidence, string(s.file.Name)+" "+summary, examples, func(t facts.Tensor) string {
		if t.Holes > 0 {
			return size(float64(t.Holes)) + " of it is not on disk"
		}
		return "no checksum, and reads as zeros"
	})
	if s.NoIndex {
		finding.Values["cut"] = "yes"
	}
	return []verdict.Finding{finding}
}

// judgeContent gives no confidence for a file that looks whole. The summary follows the file's name.
func (s savedFile) judgeContent() (_ verdict.Confidence, summary string, examples facts.Tensors) {
	share := func(part facts.Tensors) float64 { return float64(part.Bytes) / float64(cmp.Or(s.Examined.Bytes, 1)) }
	allZero := s.Zero.Count > 0 && s.Zero.Count == s.Examined.Count
	switch {
	case s.NoIndex:
		return verdict.Confirmed, "is cut short or damaged: the index that ends a checkpoint is not valid, so torch.load will refuse it.", examples
	case allZero && s.NoChecksums && s.Holes.Count == 0:
		return verdict.Possible, "reads as zeros in its " + s.scope() + ". It was saved without checksums, so they may be meant.", s.Zero
	case allZero:
		// The samples of a lone tensor, such as a mask, can miss its few values.
		return sureIf(s.Holes.Count > 0 || s.Zero.Count > 1), "was reserved but never filled: its " + s.scope() + " will load as zeros, without an error.", s.Zero
	case s.Holes.Bytes >= largestBias || share(s.Holes) >= biasShare:
		return verdict.Likely, fmt.Sprintf("was only partly filled: %s in %d of its %s is not on disk, and will load as zeros without an error.",
			size(float64(s.Holes.Bytes)), s.Holes.Count, s.scope()), s.Holes
	case s.Holes.Count > 0:
		return verdict.Possible, fmt.Sprintf("has holes in %d of its %s, %s in all. They were never written, unless this is a sparse copy of tensors that are truly zero.",
			s.Holes.Count, s.scope(), size(float64(s.Holes.Bytes))), s.Holes
	case !s.NoChecksums && s.ZeroAtEnd.Count > 1 && share(s.ZeroAtEnd) >= lostShare:
		return verdict.Possible, fmt.Sprintf("reads as zeros in the last %d of its %s. A copy of a save that stopped looks so, and so does a new optimizer's state.",
			s.ZeroAtEnd.Count, s.scope()), s.ZeroAtEnd
	}
	return "", "", examples
}

func (s savedFile) unaligned() []verdict.Finding {
	if s.Unaligned.Count == 0 {
		return nil
	}
	summary := fmt.Sprintf("In %s, %d of %s %s not start at a multiple of %d bytes. That harms no data, and only slows cuFile down.",
		s.file.Name, s.Unaligned.Count, s.scope(), verb(s.Unaligned.Count, "does", "do"), facts.DirectAlignment)
	finding := s.finding("gds.unaligned", verdict.Likely, summary, s.Unaligned, func(t facts.Tensor) string {
		return fmt.Sprintf("%d bytes past a multiple of %d", t.Offset%facts.DirectAlignment, facts.DirectAlignment)
	})
	finding.LastResort = true // it is PyTorch's default, so any other fault explains more
	return []verdict.Finding{finding}
}
