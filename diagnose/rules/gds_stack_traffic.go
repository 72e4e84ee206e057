package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	gdsBufferFull = "gds.buffer"
	gdsIOErrors   = "gds.io-errors"

	// roomForAChunk is cuFile's largest transfer. With less left, it cannot pin another.
	roomForAChunk    = 16 << 20
	defaultPinnedKiB = 32 << 20
)

// nvfsSamples gives the driver's statistics. Without an earlier sample, that is nil.
func (c *Case) nvfsSamples() (earlier, now *facts.NVFSStats) {
	of := func(gds *facts.GDS) *facts.NVFSStats {
		if gds == nil || gds.Host == nil || gds.Host.NVFS == nil {
			return nil
		}
		return gds.Host.NVFS.Stats
	}
	return of(c.earlierGDS), of(c.GDS)
}

func gdsBuffers(c *Case) Outcome {
	switch {
	case c.gdsStack().Host == nil:
		return c.withoutGDS("the drivers")
	case c.p2pdma().open():
		return pass("P2PDMA maps all of a GPU's memory", gdsBufferFull)
	case c.GDS.Host.NVFS == nil:
		return skipped("without a direct path, no buffer is pinned")
	}
	earlier, now := c.nvfsSamples()
	stats := cmp.Or(now, &facts.NVFSStats{})
	failing := earlier != nil && stats.Pins.Failed > earlier.Pins.Failed && c.GDS.Host.NVFS.HeldByJob
	var findings []verdict.Finding
	var tightest *facts.BAR1
	for _, g := range c.gpusInUse() {
		if finding := c.bufferLimit(g, stats); finding != nil {
			finding.Confidence = sureIf(failing)
			findings = append(findings, *finding)
		}
		if w := g.BAR1; w != nil && w.Total > 0 && (tightest == nil || room(w) < room(tightest)) {
			tightest = w
		}
	}
	pins := reading(nvfsStats, "Bar1-map: n=%d err=%d", stats.Pins.Begun, stats.Pins.Failed)
	switch {
	case failing:
		findings = append(findings, c.onNode(gdsBufferFull, verdict.Likely, "nvidia-fs is failing to pin GPU buffers.", pins))
	case stats.Pins.Failed > 0:
		findings = append(findings, c.onNode(gdsBufferFull, verdict.Possible,
			"nvidia-fs has failed to pin "+count(int(stats.Pins.Failed), "buffer")+", for this job or an earlier one.", pins))
	}
	switch {
	case len(findings) > 0:
		return found(findings...)
	case tightest == nil:
		return unknown("The size of BAR1 could not be read")
	case c.GPUs.NVML != facts.NVMLStarted:
		return pass("BAR1 is " + mebibytes(tightest.Total) + "; no pin has failed")
	}
	return pass(fmt.Sprintf("BAR1 has %s of %s free", mebibytes(room(tightest)), mebibytes(tightest.Total)), gdsBufferFull)
}

func room(window *facts.BAR1) uint64 { return window.Total - min(window.Used, window.Total) }

func (c *Case) bufferLimit(g facts.GPU, stats *facts.NVFSStats) *verdict.Finding {
	if w := g.BAR1; w != nil && w.Total > 0 && room(w) < roomForAChunk {
		return new(c.onNode(gdsBufferFull, verdict.Likely, fmt.Sprintf("The BAR1 window of GPU %s is full, so no more buffers can be registered.", g.Bus),
			reading("NVML", "BAR1: %s used of %s", mebibytes(w.Used), mebibytes(w.Total))))
	}
	// The limit is for each process, and the statistics add them up.
	limit := cmp.Or(c.cuFileConfig().PinnedLimitKiB, defaultPinnedKiB) << 10
	i := slices.IndexFunc(stats.GPUs, func(held facts.NVFSGPU) bool { return held.Bus == g.Bus })
	if i < 0 || len(c.ranksOnGPU(g.Bus)) != 1 || !c.configInForce() {
		return nil
	}
	held := stats.GPUs[i]
	if pinned := (held.RegisteredMiB + held.CacheMiB) << 20; pinned == 0 || pinned > limit || limit-pinned >= roomForAChunk {
		return nil
	}
	finding := c.onNode(gdsBufferFull, verdict.Likely, fmt.Sprintf("The buffers on GPU %s have reached cuFile's limit of %s.", g.Bus, mebibytes(limit)),
		reading(nvfsStats, "Registered_MiB=%d Cache_MiB=%d", held.RegisteredMiB, held.CacheMiB))
	finding.Values["limit"] = fmt.Sprint(limit >> 10)
	return &finding
}

// writeSwitches are off by default, and while they are, only reads go direct.
var writeSwitches = map[facts.Transport]string{facts.Weka: "fs.weka.rdma_write_support", facts.GPFS: "fs.gpfs.gds_write_support"}

func gdsTraffic(c *Case) Outcome {
	earlier, now := c.nvfsSamples()
	switch {
	case c.gdsStack().Host == nil:
		return c.withoutGDS("the drivers")
	case c.p2pdma().open():
		return skipped("P2PDMA keeps no counters")
	case c.GDS.Host.NVFS == nil:
		return skipped("nvidia-fs is not loaded")
	}
	findings := c.transferErrors(earlier, now)
	if d := c.directory(); d != nil && c.configInForce() && c.GDS.Config.Fault == nil {
		if key := writeSwitches[d.Transport]; key != "" && !c.GDS.Config.Switches[key].On {
			finding := c.onNode(gdsCompatMode, verdict.Likely, "Writes to "+storageHooks[d.Transport].name+" go through host memory, since direct writes are off.",
				reading(string(c.GDS.Config.Path), "%s is not true", key))
			finding.Values["remedy"] = fmt.Sprintf("In %s, set %s to true", c.GDS.Config.Path, key)
			findings = append(findings, finding)
		}
	}
	outcome := c.directTraffic(earlier, now)
	findings = append(findings, outcome.Findings...)
	if len(findings) > 0 {
		return found(findings...)
	}
	return outcome
}

func errorCounters(stats *facts.NVFSStats) map[string]uint64 {
	counters := map[string]uint64{"reads": stats.Reads.Failed, "writes": stats.Writes.Failed, "batches": stats.Batches.Failed, "mmap": stats.Mmaps.Failed}
	maps.Copy(counters, stats.Faults)
	return counters
}

// transferErrors holds the node's counters against the job only while they rise, and it has the driver open.
func (c *Case) transferErrors(earlier, now *facts.NVFSStats) []verdict.Finding {
	if now == nil {
		return nil
	}
	var rising, totals []string
	before, after := errorCounters(cmp.Or(earlier, now)), errorCounters(now)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if after[name] > before[name] {
			rising = append(rising, fmt.Sprintf("%s +%d", name, after[name]-before[name]))
		}
		if after[name] > 0 {
			totals = append(totals, fmt.Sprintf("%s %d", name, after[name]))
		}
	}
	switch {
	case len(rising) > 0 && c.GDS.Host.NVFS.HeldByJob:
		return []verdict.Finding{c.onNode(gdsIOErrors, sureIf(now.Processes <= len(c.ranks)), "The errors of nvidia-fs are rising while the job uses it.",
			reading(nvfsStats, "errors between two samples: %s", strings.Join(rising, ", ")))}
	case len(totals) > 0:
		return []verdict.Finding{c.onNode(gdsIOErrors, verdict.Possible, "nvidia-fs has counted errors, of this job or another.",
			reading(nvfsStats, "errors since it was loaded: %s", strings.Join(totals, ", ")))}
	}
	return nil
}

// directTraffic sets the driver's transfers against the ranks' ordinary writes, among which the kernel does not count them.
func (c *Case) directTraffic(earlier, now *facts.NVFSStats) Outcome {
	switch {
	case now == nil:
		return unknown("This nvidia-fs keeps no statistics")
	case c.Job == nil || earlier == nil:
		return pass("nvidia-fs has counted no errors", gdsIOErrors)
	}
	held := c.GDS.Host.NVFS.HeldByJob
	writes, reads := now.Writes.Begun > earlier.Writes.Begun, now.Reads.Begun > earlier.Reads.Begun
	inFlight := !now.Counting && now.InFlight+earlier.InFlight > 0
	writesDirect := held && (writes || inFlight)
	if rate := c.ordinaryWrites(); rate >= savingRate && !writesDirect {
		finding := c.onNode(gdsCompatMode, verdict.Possible, fmt.Sprintf("The job writes %s/s with ordinary I/O, and nothing through nvidia-fs.", size(rate)),
			reading("/proc/PID/io", "%s/s written by the ranks", size(rate)), reading(nvfsStats, "no write was seen between two samples"))
		if held && now.Counting {
			finding.Confidence = verdict.Likely
		}
		return found(finding)
	}
	switch {
	case held && (writes || reads || inFlight):
		return pass("Transfers go direct, without errors", gdsIOErrors, gdsCompatMode)
	case held && !now.Counting:
		return pass("No errors; transfers are not counted", gdsIOErrors).showing(reading("/sys/module/nvidia_fs/parameters/rw_stats_enabled", "0; write 1 to count them"))
	}
	return pass("No errors, and no transfer just now", gdsIOErrors)
}

// ordinaryWrites is in bytes a second.
func (c *Case) ordinaryWrites() (rate float64) {
	for i := range c.Job.Ranks {
		if before := c.earlier(&c.Job.Ranks[i]); before != nil && c.interval > 0 {
			rate += rise(before.Written, c.Job.Ranks[i].Written) / c.interval.Seconds()
		}
	}
	return rate
}
