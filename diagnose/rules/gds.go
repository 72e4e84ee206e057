package rules

import "unstick/probes/facts"

// directory gives the one to judge, or nil.
func (c *Case) directory() *facts.Directory {
	if c.Storage == nil || len(c.Storage.Directories) == 0 {
		return nil
	}
	return &c.Storage.Directories[0]
}

// AsksAboutGDS gives the tree for an input that is about GPUDirect Storage although it may show no error, or nothing.
func (c *Case) AsksAboutGDS() string {
	switch directory := c.directory(); {
	case c.Logs != nil && len(c.Logs.Checkpoints) > 0 && len(c.processes) == 0 && len(c.matches) == 0:
		return gdsCheckpoint
	case directory != nil && directory.Named, c.Logs != nil && c.Logs.GDS.Any() && !c.sideChannelsWait():
		return gdsInit
	}
	return ""
}

// gdsSubject needs no job: a shell that is about to start one has a view too.
func gdsSubject(c *Case) Outcome {
	if c.NodeCheck() {
		return pass("No job is running, so it is this shell's")
	}
	return findJob(c)
}

// GDSReports names the rule that reads what cuFile and its tools have reported.
const GDSReports = "gds-reports"
