package rules

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// nodeReports judges the output of gdscheck and copies of the driver's statistics. troubled says that something is
// known to fail. Without that, what the library only logged in passing, and totals since boot, are notes.
func (c *Case) nodeReports(troubled bool) (findings, notes []verdict.Finding) {
	if c.Logs == nil {
		return nil, nil
	}
	var doubts, weak []verdict.Finding
	for _, check := range c.Logs.GDS.Checks {
		switch broken := c.brokenLinks(check); {
		case check.Logged && c.predatesJob(check.Release):
			continue
		case len(broken) == 0:
			doubts = append(doubts, c.checkDoubts(check)...)
		case check.Logged && !c.Stated:
			weak = append(weak, broken...)
		default:
			findings = append(findings, broken...)
		}
	}
	for _, stats := range c.Logs.GDS.Stats {
		if troubled {
			findings = append(findings, c.countedErrors(stats)...)
		} else {
			weak = append(weak, c.countedErrors(stats)...)
		}
	}
	if troubled {
		findings = append(findings, doubts...)
	}
	for _, note := range filter(weak, isSure) {
		if !slices.ContainsFunc(notes, func(f verdict.Finding) bool { return f.Cause == note.Cause }) {
			notes = append(notes, note)
		}
	}
	return findings, notes
}

func (c *Case) reported(cause string, confidence verdict.Confidence, summary string, lines ...facts.Line) verdict.Finding {
	present := filter(lines, func(line facts.Line) bool { return line.Number > 0 })
	return verdict.Finding{Cause: cause, Confidence: confidence, Summary: summary, Evidence: evidenceFor(present, 4, c.quote)}
}

func directRows(check facts.GDSCheck) string {
	var names []string
	for _, row := range check.Storage {
		if row.Good {
			names = append(names, row.Name)
		}
	}
	return strings.Join(names, ", ")
}

// localRow gives the row for local NVMe, or else the first.
func localRow(rows []facts.CheckRow) facts.CheckRow {
	return rows[max(0, slices.IndexFunc(rows, func(row facts.CheckRow) bool { return row.Name == "NVMe" }))]
}

// brokenLinks goes by the rows. "Platform verification succeeded" is printed whatever they say.
func (c *Case) brokenLinks(check facts.GDSCheck) []verdict.Finding {
	usable := func(gpu facts.CheckRow) bool { return gpu.Good && !isGeForce(gpu.Name) }
	switch {
	case len(check.GPUs) > 0 && !slices.ContainsFunc(check.GPUs, usable):
		gpu := check.GPUs[0]
		return []verdict.Finding{c.reported(gdsGPUUnfit, verdict.Likely, "The "+gpu.Name+" is not a GPU that nvidia-fs can reach.", gpu.Line)}
	case check.Module.Known() && check.Module.Before(check.Minimum.Major, check.Minimum.Minor):
		return []verdict.Finding{c.reported(gdsVersionMismatch, verdict.Confirmed, "nvidia-fs is older than this libcufile needs.", check.Versions)}
	case check.ForcedCompat.Number > 0:
		finding := c.reported(gdsCompatMode, verdict.Confirmed, "A setting forces cuFile to copy through host memory.", check.ForcedCompat)
		finding.Values = map[string]string{"remedy": unforceCompat}
		return []verdict.Finding{finding}
	case len(check.Storage) == 0 || directRows(check) != "":
		return nil
	}
	const noPath = "No storage in gdscheck's report has a direct path"
	row, aside := localRow(check.Storage).Line, ""
	if check.WantsP2PDMA.Number > 0 {
		aside = " P2PDMA is asked for, and one of its conditions is not met."
	}
	unhooked := c.reported(gdsTransportMissing, verdict.Likely, noPath+": nvidia-fs is loaded, and no storage driver has registered with it."+aside,
		row, check.Versions, check.WantsP2PDMA)
	unloaded := c.reported(gdsDriverNotLoaded, verdict.Likely, noPath+", and it names no version of nvidia-fs."+aside, row,
		check.Versions, check.ClosedDriver, check.WantsP2PDMA)
	if check.ClosedDriver.Number > 0 {
		unloaded.Values = map[string]string{"closed_driver": "yes"}
	}
	switch {
	case check.Module.Known():
		return []verdict.Finding{unhooked}
	case check.Release.Number > 0 || check.Versions.Number > 0:
		return []verdict.Finding{unloaded}
	}
	// The report's head was cut away, and with it the word on the module.
	unhooked.Summary = noPath + ". Most often nvidia-fs is loaded and the storage driver is the kernel's own." + aside
	unloaded.Summary, unloaded.Confidence = noPath+". Its first lines would show whether nvidia-fs is loaded.", verdict.Possible
	return []verdict.Finding{unhooked, unloaded}
}

// checkDoubts gives what may be the trouble on a node that has some direct path.
func (c *Case) checkDoubts(check facts.GDSCheck) (doubts []verdict.Finding) {
	if len(check.Storage) > 0 {
		local := slices.ContainsFunc(check.Storage, func(row facts.CheckRow) bool { return row.Good && (row.Name == "NVMe" || row.Name == "NVMe P2PDMA") })
		if row := localRow(check.Storage); !local && !row.Good {
			summary := fmt.Sprintf("There is a direct path for %s, and none for %s.", directRows(check), row.Name)
			doubts = append(doubts, c.reported(gdsTransportMissing, verdict.Possible, summary, row.Line))
		}
	}
	if check.IOMMU.Number > 0 {
		doubts = append(doubts, c.reported(pcieIOMMU, verdict.Possible, "The IOMMU is on or passes through. On x86 that can fail or slow direct transfers.", check.IOMMU))
	}
	if check.ACS.Number > 0 {
		doubts = append(doubts, c.reported(pcieACS, verdict.Possible, "ACS sends direct transfers round by the CPU, which slows them.", check.ACS))
	}
	return doubts
}

func (c *Case) countedErrors(stats facts.PastedStats) (findings []verdict.Finding) {
	rows := func(labels ...string) []facts.Line {
		return filter(stats.Rows, func(row facts.Line) bool {
			return slices.ContainsFunc(labels, func(label string) bool { return strings.Contains(row.Text, label) })
		})
	}
	transfers, failed := rows("io_state_err", "dma-map", "Batches", "Writes"), stats.Reads.Failed+stats.Writes.Failed+stats.Batches.Failed
	if stats.Version == brokenNVFS {
		findings = append(findings, c.reported(gdsVersionMismatch, verdict.Likely, "nvidia-fs 2.25.6 fails every transfer.", rows("NVFS Driver")...))
	}
	switch pins := stats.Pins; {
	case pins.Failed > 0 && pins.Done == 0:
		summary := "nvidia-fs has never managed to pin GPU memory."
		findings = append(findings, c.reported(gdsGPUUnfit, verdict.Possible, summary, rows("Bar1-map")...),
			c.reported(gdsVersionMismatch, verdict.Possible, summary, rows("Bar1-map")...))
		fallthrough
	case pins.Failed > 0:
		summary := fmt.Sprintf("Pinning GPU memory has failed %d of %d times.", pins.Failed, pins.Begun)
		findings = append(findings, c.reported(gdsBufferFull, likelyIf(pins.Done > 0), summary, rows("Bar1-map")...))
	}
	switch {
	case failed > 0 || len(stats.Faults) > 0:
		summary := "nvidia-fs has counted errors in its transfers since it was loaded. The totals are the whole node's."
		findings = append(findings, c.reported(gdsIOErrors, verdict.Likely, summary, transfers...))
	case stats.Counting && stats.Reads.Begun+stats.Writes.Begun+stats.Batches.Begun == 0:
		summary := "nvidia-fs counts transfers and has seen none. Unless P2PDMA carries them, they go through host memory."
		findings = append(findings, c.reported(gdsCompatMode, verdict.Possible, summary, transfers...))
	}
	return findings
}
