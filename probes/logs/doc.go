// Package logs reads any text in one streaming pass, and reports what NCCL and its callers said in it.
//
// One goroutine cuts the input into chunks of whole lines. Every core searches chunks for the literals of NCCL's
// phase markers and of the signatures, and parses only the lines that have one. The results are applied in order.
//
// A [Scanner] does that, in these files:
//
//   - input*.go open folders, archives and compression, and feed.go cuts the chunks.
//   - prefilter.go and search.go find the lines that matter, a chunk at a time.
//   - gather*.go apply them, and runs.go decides which belong to the latest run.
//   - nccl*.go, transport.go, calls.go and collectives.go read NCCL's own lines.
//   - side.go wakes a reader for each other format: benchmark*.go, gds*.go with cufile.go, watchdog*.go, ras.go,
//     stacks.go, and deaths.go with tracebacks*.go and exits.go.
//   - recorder.go and checkpoint.go take the files that have no lines.
//
// The rest reads a scan's files again:
//
//   - A [Follower] (follow*.go) scans them as they grow or are rotated.
//   - A [Browser] (browse*.go) and [ReadAround] (excerpt.go) serve the log view.
//   - [Digest] (digest*.go) picks the lines that go into a bundle.
//
// All of these share input.go, and the ways to take a line apart in lines.go, prefixes.go, words.go and error_lines.go.
package logs
