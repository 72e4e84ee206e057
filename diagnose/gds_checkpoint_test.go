package diagnose

import (
	"time"

	"unstick/probes/facts"
)

// givenCheckpoint adds a file of 100 tensors and 10 GB that was reserved and then filled through GDS, but for a change.
func givenCheckpoint(change func(*facts.Checkpoint, *facts.LogFile)) func(*scene) {
	return func(s *scene) {
		all := facts.Tensors{Count: 100, Bytes: 10e9, First: []facts.Tensor{{Offset: 4160, Bytes: 1e8}}}
		checkpoint := facts.Checkpoint{Tensors: all.Count, Examined: all, Reserved: all}
		file := facts.LogFile{Name: "step9.pt", Via: "step9.pt", State: facts.OK, Modified: s.Now.Add(-time.Hour)}
		if change(&checkpoint, &file); file.Modified.IsZero() {
			file.Modified = s.Now.Add(-time.Second)
		}
		s.Logs = facts.Read("the logs given", s.Now, facts.Logs{Supplied: true, Files: []facts.LogFile{file}, Checkpoints: []facts.Checkpoint{checkpoint}}, nil)
	}
}

func init() {
	type (
		saved = facts.Checkpoint
		file  = facts.LogFile
	)
	some := func(count int, bytes int64) facts.Tensors { return facts.Tensors{Count: count, Bytes: bytes} }
	add := func(name, want, says string, change func(*saved, *file)) {
		gdsCases = append(gdsCases, gdsCase{name, givenCheckpoint(change), want, says})
	}
	add("filled through GDS", "not gds.unwritten", "", func(*saved, *file) {})
	add("aligned", "not gds.unaligned", "", func(*saved, *file) {})
	add("biases of zero", "not gds.unwritten", "", func(c *saved, _ *file) { c.Zero, c.ZeroAtEnd = some(40, 1e6), some(2, 1e4) })
	add("a new adapter, half zeros", "not gds.unwritten", "", func(c *saved, _ *file) { c.Zero, c.ZeroAtEnd = some(50, 5e9), some(1, 1e8) })
	add("a sparse copy with biases of zero", "possible gds.unwritten", "sparse copy", func(c *saved, _ *file) { c.Zero, c.Holes = some(40, 6e5), some(40, 5e5) })
	add("never filled", "confirmed gds.unwritten", "never filled|100 tensors", func(c *saved, _ *file) { c.Zero = c.Examined })
	add("being filled", "likely gds.unwritten", "may still be running", func(c *saved, f *file) { c.Zero, f.Modified = c.Examined, time.Time{} })
	add("zeros saved without checksums", "possible gds.unwritten", "may be meant", func(c *saved, _ *file) { c.Zero, c.NoChecksums = c.Examined, true })
	add("a short write", "likely gds.unwritten", "partly filled|50 MB", func(c *saved, _ *file) { c.Holes = some(1, 5e7) })
	add("a copy of a save that stopped", "possible gds.unwritten", "last 60", func(c *saved, _ *file) { c.Zero, c.ZeroAtEnd = some(60, 6e9), some(60, 6e9) })
	add("cut short", "confirmed gds.unwritten", "cut short", func(c *saved, _ *file) { *c = saved{NoIndex: true} })
	add("PyTorch's default alignment", "likely gds.unaligned", "100 of 100|64 bytes past", func(c *saved, _ *file) { c.Unaligned = c.Examined })
	add("unaligned and never filled", "confirmed gds.unwritten", "never filled", func(c *saved, _ *file) { c.Unaligned, c.Zero = c.Examined, c.Examined })
}
