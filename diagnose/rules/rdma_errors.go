package rules

import (
	"regexp"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// The signatures of errors that a state of this node can explain.
var (
	networkRefused = []string{"network-not-usable", "plugin-not-found"}
	networksDiffer = []string{"networks-differ"}
	layersDiffer   = []string{"link-layers-clash"}
	pinRefused     = []string{"pinning-refused", "efa-pinning-refused", "efa-queue-refused"}
	gpuPinRefused  = []string{"gpu-memory-not-registered"}
	// A queue pair could not be pointed at its peer, or else its packets were never acknowledged.
	queueRefused  = []string{"gid-unusable", "queue-pair-unreachable", "queue-pair-not-connected"}
	peerUnreached = append([]string{"retries-exceeded", "retries-over-link-local"}, queueRefused...)
)

var (
	localGID  = regexp.MustCompile(`(?:localGid |local GID )([0-9a-f]*:[0-9a-f:.]+)`)
	remoteGID = regexp.MustCompile(`(?:remoteGids ?|remote GID )([0-9a-f]*:[0-9a-f:.]+)`)
)

// errorsLike gives the lines of that kind, from whichever node.
func (c *Case) errorsLike(kind []string) []facts.Match {
	return filter(c.matches, func(m facts.Match) bool {
		return slices.Contains(kind, m.Signature) && !c.duringTeardown(m) && !c.outlived(m)
	})
}

// errorsHere leaves out those that another node is known to have written.
func (c *Case) errorsHere(kind []string) []facts.Match {
	return filter(c.errorsLike(kind), func(m facts.Match) bool {
		if m.Process == facts.Unknown {
			return true
		}
		writer := c.Logs.Processes[m.Process].Host
		return writer == c.Subject.Host.Short() || c.liveRankLogsAs(writer)
	})
}

// gidIn reads one of the GIDs that an error names on RoCE. It is invalid if the line has none.
func gidIn(m facts.Match, which *regexp.Regexp) facts.Address {
	if match := which.FindStringSubmatch(m.Line.Text); match != nil {
		return facts.ParseAddress(match[1])
	}
	return facts.Address{}
}

// provenBy raises a finding about this node on the errors that it explains. Without the job, the node may have changed since.
func (c *Case) provenBy(finding verdict.Finding, errors []facts.Match, sure bool) verdict.Finding {
	finding.Confidence = sureIf(sure && c.Job != nil)
	finding.Evidence = slices.Concat(finding.Evidence, evidenceFor(errors, 2, c.quoteMatch))
	return finding
}

// reachedTransports reports whether a rank has come to where RDMA matters. Until then it cannot be why the job waits.
func (c *Case) reachedTransports() bool {
	return c.anyRank(func(r rank) bool { return r.phase >= facts.PhaseTopology })
}

// stuckInTransports reports whether a rank of this node stands still between bootstrap and the end of start-up.
func (c *Case) stuckInTransports() bool {
	return c.severalNodes() && c.still() && !c.logsOnTheirWay() && c.waitsPastBootstrap()
}

// weighed drops the guesses that would be taken for causes although they cannot explain what the job does.
func (c *Case) weighed(findings []verdict.Finding, otherwise Outcome) Outcome {
	if len(findings) == 0 {
		return otherwise
	}
	proven := filter(findings, isSure)
	troubled := c.Stated || c.anyMatch(c.isError)
	switch {
	case len(proven) > 0:
		return found(proven...)
	case !c.nodeAlone() && !c.reachedTransports():
		return unknown(findings[0].Summary + " The job has not come that far.")
	case c.running() && troubled && len(c.errorsLike(peerUnreached)) == 0:
		return pass(findings[0].Summary + " The job has started all the same.")
	}
	return found(findings...)
}

// nodeAlone reports whether there is neither a job nor a log to judge the node by.
func (c *Case) nodeAlone() bool { return c.Job == nil && c.Logs == nil }
