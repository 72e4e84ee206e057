package diagnose

import "unstick/probes/facts"

// withScratch gives the job a directory on XFS on a local drive.
func (s *scene) withScratch() {
	s.Nodes[0].Storage = facts.Read("the directory", s.Now, facts.Storage{Directories: []facts.Directory{{
		Path: "/scratch", Named: true, Mount: facts.Mount{Point: "/scratch", Type: "xfs", Source: "/dev/nvme0n1"},
		Transport: facts.LocalNVMe, Drives: []facts.Drive{{Name: "nvme0n1", BusID: "0000:2a:00.0"}},
	}}}, nil)
}
