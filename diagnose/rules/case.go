package rules

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/playbooks"
	"unstick/probes/facts"
)

// Case is a Snapshot arranged for the rules. A pointer is nil when its fact is not there.
type Case struct {
	Now     time.Time
	Subject facts.Subject
	Stated  bool // the user named a symptom

	Jobs     *facts.Jobs
	Job      *facts.Job
	Settings *facts.Settings
	Links    *facts.Links
	Sockets  *facts.Sockets
	Firewall *facts.Firewall
	Logs     *facts.Logs

	Rendezvous *facts.Rendezvous
	RDMA       *facts.RDMA
	GPUs       *facts.GPUs
	Kernel     *facts.Kernel
	PCIe       *facts.PCIe
	System     *facts.System
	GDS        *facts.GDS
	Storage    *facts.Storage

	// These are judged over all their samples: two in a printed diagnosis, and up to thirty on a screen.
	counters facts.Fact[facts.Counters]
	load     facts.Fact[facts.Load]
	usage    facts.Fact[facts.Usage]

	ras    facts.Fact[facts.RAS]
	builds *facts.Builds

	// The samples before the newest, and the time since.
	earlierJob      *facts.Job
	earlierSockets  *facts.Sockets
	earlierLogs     *facts.Logs
	earlierFirewall *facts.Firewall
	earlierGDS      *facts.GDS
	socketInterval  time.Duration
	interval        time.Duration

	snapshot     facts.Snapshot
	signatures   map[string]playbooks.Signature
	matches      []facts.Match      // of the run under diagnosis
	processes    []facts.LogProcess // likewise
	remarked     []facts.Remark     // likewise
	settingLines []facts.Remark
	staleLogs    bool
	ranks        []rank // the live ones first
	allStarted   bool
	plan         *railPlan // made on first use
	held         *inquest  // likewise
	outcomes     map[string]Outcome
	memo         memo
	bootstrap    *chosenInterface

	// The scheduler's word on a whole job, for a Case without a live one.
	launcher facts.Launcher
	slurmJob string

	site          *playbooks.Site   // nil without site files
	realHosts     map[string]string // by alias; made on first use
	acceptedLines []facts.Match
	// LacksSignatures lists the site signatures that a bundle was made with, and that the book does not have.
	LacksSignatures []string
}

// NewCase arranges the facts about the chosen job, or else about the logs alone.
func NewCase(book *playbooks.Book, snapshot facts.Snapshot, stated bool) *Case {
	return newCase(book, signaturesByID(book), snapshot, stated)
}

func signaturesByID(book *playbooks.Book) map[string]playbooks.Signature {
	all := book.Signatures()
	byID := make(map[string]playbooks.Signature, len(all))
	for _, signature := range all {
		byID[signature.ID] = signature
	}
	return byID
}

func newCase(book *playbooks.Book, signatures map[string]playbooks.Signature, snapshot facts.Snapshot, stated bool) *Case {
	c := &Case{Now: snapshot.Now, Stated: stated, snapshot: snapshot, signatures: signatures, outcomes: map[string]Outcome{}}
	c.Logs, c.earlierLogs = snapshot.Logs.Latest(), snapshot.Logs.Previous()
	if len(snapshot.Nodes) > 0 {
		c.takeNode(snapshot.Nodes[0])
	}
	c.staleLogs = c.Logs != nil && c.logsAreOfEarlierJob()
	if c.Logs != nil && !c.staleLogs {
		c.processes, c.remarked = c.Logs.Processes, c.Logs.Remarks
		c.settingLines = slices.Concat(c.remarks(facts.RemarkSetting), c.remarks(facts.RemarkTyped))
		c.matches = filter(c.withoutSite(c.Logs.Matches), func(m facts.Match) bool {
			_, known := c.signatures[m.Signature] // a later release's bundle may have others, and harmless ones among them
			return !m.Earlier && (known || m.Signature == "")
		})
	}
	if c.site = book.Site; c.site != nil {
		c.matches = c.withSiteLines(c.matches)
	}
	c.bootstrap = c.chooseInterface()
	c.ranks = c.gatherRanks()
	c.allStarted = len(c.ranks) > 0 && !c.anyRank(func(r rank) bool { return !r.started() })
	c.matches = slices.DeleteFunc(c.matches, c.predatesRanks)
	for _, without := range []func() []facts.Match{c.withoutSurvived, c.withoutCaughtOOM, c.withoutSurvivedWrites} {
		c.matches, c.memo.foreground = without(), remembered[facts.Match]{}
	}
	return c
}

func (c *Case) takeNode(node facts.Node) {
	c.Subject.Host, c.Jobs = node.Host, node.Jobs.Latest()
	c.Job, c.earlierJob, c.interval = c.Jobs.Job(), node.Jobs.Previous().Job(), node.Jobs.Interval()
	c.Rendezvous, c.RDMA, c.GPUs = node.Rendezvous.Latest(), node.RDMA.Latest(), node.GPUs.Latest()
	c.Kernel, c.PCIe, c.System = node.Kernel.Latest(), node.PCIe.Latest(), node.System.Latest()
	c.GDS, c.earlierGDS, c.Storage = node.GDS.Latest(), node.GDS.Previous(), node.Storage.Latest()
	c.counters, c.load, c.usage = node.Counters, node.Load, node.Usage
	c.ras, c.builds = node.RAS, node.Builds.Latest()
	c.Links, c.Settings = node.Networks[0].Links.Latest(), node.Settings.Latest()
	if c.Job != nil {
		c.Subject.Namespace = c.Job.Namespace
		network := node.Networks[c.Job.Namespace]
		c.Links, c.Firewall = network.Links.Latest(), network.Firewall.Latest()
		c.earlierFirewall = network.Firewall.Previous()
		c.Sockets, c.earlierSockets = network.Sockets.Latest(), network.Sockets.Previous()
		c.socketInterval = network.Sockets.Interval()
	} else if c.Logs != nil && !c.Logs.Supplied {
		c.Logs = nil // they were found through a job that has since ended
	}
}

// NodeCheck reports whether there is no job and no log, so that the question is whether the node could run one.
func (c *Case) NodeCheck() bool {
	return c.Jobs != nil && len(c.Jobs.List) == 0 && c.earlierJob == nil && c.Logs == nil
}

// Snapshot gives the facts as they came.
func (c *Case) Snapshot() facts.Snapshot { return c.snapshot }

// Status gives the status of one of the job's facts.
func (c *Case) Status(kind facts.Kind) facts.Status { return c.snapshot.Status(c.Subject, kind) }

// without is the outcome of a rule whose fact is not there.
func (c *Case) without(kind facts.Kind, what string) Outcome {
	switch status := c.Status(kind); status.State {
	case facts.Denied:
		return unknown("Reading " + what + " needs root")
	case facts.TimedOut:
		return unknown("Reading " + what + " timed out")
	case facts.Failed, facts.Absent:
		return unknown("Could not read " + what + ": " + status.Reason)
	}
	if c.Jobs != nil && c.Job == nil {
		return skipped("there is no live job")
	}
	return skipped("it needs the live node")
}

// Launcher gives the syntax for advice.
func (c *Case) Launcher() facts.Launcher {
	if c.Job != nil {
		return c.Job.Launcher
	}
	return cmp.Or(c.launcher, facts.Shell)
}

// InOtherNamespace reports whether a network command must enter the job's namespace to show the job's view.
func (c *Case) InOtherNamespace() bool { return c.Job != nil && c.Job.Namespace != c.Jobs.Namespace }

// Values gives the placeholders that every step's command and every piece of advice may use.
func (c *Case) Values() map[string]string {
	values := map[string]string{}
	if c.slurmJob != "" {
		values["slurm_job"] = c.slurmJob
	}
	if c.Job != nil {
		pids := make([]string, len(c.Job.Ranks))
		for i, p := range c.Job.Ranks {
			pids[i] = strconv.Itoa(p.PID)
		}
		values["pid"], values["pids"], values["name"] = pids[0], strings.Join(pids, ","), c.Job.Ranks[0].Name
		values["slurm_job"], values["container"] = cmp.Or(c.Job.SlurmJob, c.slurmJob), c.Job.Container
	}
	if c.Logs != nil && len(c.Logs.Files) > 0 {
		file := c.Logs.Files[0]
		if len(c.processes) > 0 {
			file = c.Logs.Files[c.processes[0].PhaseLine.File]
		}
		if file.Via != "" && file.Member == "" {
			values["log"] = file.Name.AsArgument()
		}
	}
	if troubled := append(c.unanswered(), c.stalled()...); len(troubled) > 0 {
		values["peer"] = troubled[0].Remote.Address.String()
	}
	if directory := c.directory(); directory != nil {
		values["directory"] = string(directory.Path)
	}
	values["NCCL_COMM_ID"] = c.variable("NCCL_COMM_ID")
	values["master"] = c.variable("MASTER_ADDR")
	values["master_port"] = c.variable("MASTER_PORT")
	values["candidate"] = c.candidate("")
	return values
}
