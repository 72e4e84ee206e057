package logs

import (
	"bytes"
	"slices"

	"unstick/probes/facts"
)

// The phrases of PyTorch's optional checks: the desync report, monitored_barrier and TORCH_DISTRIBUTED_DEBUG=DETAIL.
const (
	desyncTimeout   = "] Timeout at collective: "
	desyncJoined    = "] joined but didn't finish collective #"
	desyncFinished  = "] finished collective #"
	desyncNever     = "] are the lagging ranks that caused"
	desyncHeading   = " started ranks:"
	desyncStarted   = "] started "
	barrierMissed   = " failed to pass monitoredBarrier"
	fingerprintsOff = "Detected mismatch between collectives on ranks"
)

func rollCallLiterals() []string {
	literals := []string{desyncTimeout, desyncJoined, desyncFinished, desyncNever, desyncHeading, barrierMissed, fingerprintsOff}
	for _, op := range []string{"ALL", "_", "BROADCAST", "REDUCE", "GATHER", "SCATTER", "BARRIER", "COALESCED"} {
		literals = append(literals, desyncStarted+op)
	}
	return literals
}

// maxRollCalls is ample: every rank that times out repeats the same report.
const maxRollCalls = 256

type checkReader struct {
	rollCalls    []facts.RollCall
	fingerprints []facts.Fingerprint
	heading      facts.Line // "#3 started ranks:"
	headingSeq   int
}

func (r *checkReader) read(at facts.Line, text []byte) {
	listed := func(standing facts.Standing, head []byte, seq int, op []byte) {
		if open := bytes.LastIndexByte(head, '['); open >= 0 && seq >= 0 {
			r.keep(facts.RollCall{Standing: standing, Ranks: rankList(head[open+1:]), Seq: seq, Op: facts.Clean(string(op)), Line: at}, text)
		}
	}
	number := func(text []byte) int { return numberAfter(text, "") }
	eachPhrase(text, desyncTimeout, func(head, rest []byte) { listed(facts.Joined, head, numberAfter(rest, ", #"), field(rest, "")) })
	eachPhrase(text, desyncJoined, func(head, rest []byte) { listed(facts.Joined, head, number(rest), nil) })
	eachPhrase(text, desyncFinished, func(head, rest []byte) { listed(facts.Lagging, head, number(rest), nil) })
	eachPhrase(text, desyncNever, func(head, _ []byte) { listed(facts.Lagging, head, 0, nil) })
	eachPhrase(text, desyncHeading, func(head, _ []byte) { r.heading, r.headingSeq = at, number(head[bytes.LastIndexByte(head, '#')+1:]) })
	eachPhrase(text, desyncStarted, func(head, rest []byte) {
		const linesUnderHeading = 8
		if r.heading.Number > 0 && r.heading.File == at.File && at.Number-r.heading.Number <= linesUnderHeading {
			listed(facts.Joined, head, r.headingSeq, bytes.TrimSpace(rest))
		}
	})
	eachPhrase(text, barrierMissed, func(head, _ []byte) {
		if i := bytes.LastIndex(head, []byte("Rank")); i >= 0 {
			r.keep(facts.RollCall{Standing: facts.MissedBarrier, Ranks: rankList(bytes.TrimPrefix(head[i+len("Rank"):], []byte("s"))), Line: at}, text)
		}
	})
	eachPhrase(text, fingerprintsOff, func(head, rest []byte) {
		fingerprint := facts.Fingerprint{Line: at}
		own, other, both := bytes.Cut(rest, []byte(", but Rank"))
		fingerprint.Calls = append(fingerprint.Calls, fingerprintCall(own, "Rank "))
		if both {
			fingerprint.Calls = append(fingerprint.Calls, fingerprintCall(other, " "))
		}
		if len(r.fingerprints) < facts.MaxRanks {
			fingerprint.Rank, _ = globalRank(head)
			fingerprint.Line.Text = facts.Clean(string(text))
			r.fingerprints = append(r.fingerprints, fingerprint)
		}
	})
}

// keep lets a repeat replace the line before it, so that the latest run has its own.
func (r *checkReader) keep(call facts.RollCall, text []byte) {
	i := slices.IndexFunc(r.rollCalls, func(c facts.RollCall) bool {
		return c.Standing == call.Standing && c.Seq == call.Seq && c.Op == call.Op && slices.Equal(c.Ranks, call.Ranks)
	})
	// Each rank that times out adds a line about itself, and those must leave room for the rest.
	full := len(r.rollCalls) >= maxRollCalls || call.Standing == facts.Joined && len(call.Ranks) == 1 && len(r.rollCalls) >= maxRollCalls/2
	if len(call.Ranks) == 0 || i < 0 && full {
		return
	}
	call.Writer, _ = globalRank(text)
	call.Line.Text = facts.Clean(string(text))
	if i >= 0 {
		r.rollCalls[i] = call
	} else {
		r.rollCalls = append(r.rollCalls, call)
	}
}

// rankList reads "0, 2, 3". It gives nothing for any other text.
func rankList(text []byte) (ranks []int) {
	for word := range bytes.SplitSeq(text, []byte(",")) {
		n, rest := leadingNumber(bytes.TrimSpace(word))
		if n < 0 || n >= facts.MaxRanks || len(rest) > 0 {
			return nil
		}
		ranks = append(ranks, n)
	}
	return ranks
}

// fingerprintCall reads "3 is running collective: CollectiveFingerPrint(SequenceNumber=9, OpType=BROADCAST, TensorShape=[1], ...".
func fingerprintCall(text []byte, beforeRank string) facts.FingerprintCall {
	call := facts.FingerprintCall{
		Local: numberAfter(text, beforeRank), Seq: numberAfter(text, "SequenceNumber="),
		Op: string(field(text, "OpType=")), Type: string(field(text, "TensorDtypes=")),
	}
	if _, rest, ok := bytes.Cut(text, []byte("TensorShape=[")); ok {
		if shape, _, closed := bytes.Cut(rest, []byte("]")); closed {
			call.Shape = facts.Clean("[" + string(shape) + "]")
		}
	}
	return call
}
