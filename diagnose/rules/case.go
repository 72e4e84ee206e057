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
	ranks        []rank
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
		node := snapshot.Nodes[0]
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
	if c.Logs != nil && !c.logsAreStale() {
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
	c.matches = slices.DeleteFunc(c.matches, c.predatesRanks)
	for _, without := range []func() []facts.Match{c.withoutSurvived, c.withoutCaughtOOM, c.withoutSurvivedWrites} {
		c.matches, c.memo.foreground = without(), remembered[facts.Match]{}
	}
	return c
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

// setting gives a variable as NCCL gets it, and the file that it came from, if any.
// What NCCL logged outranks the environment, which misses whatever the program set itself.
func (c *Case) setting(name string) (value string, file facts.Path) {
	value, file = c.configured(name)
	if process := c.firstLogged(); process != nil {
		if logged, ok := process.Settings[name]; ok && logged != value {
			return logged, ""
		}
	}
	if line := c.settingLine(name); line != nil && value == "" && c.Job == nil {
		return strings.TrimPrefix(line.Detail, name+"="), ""
	}
	return value, file
}

// settingLine finds where the log sets a variable: in NCCL's words, or else in a command that was pasted with it.
func (c *Case) settingLine(name string) *facts.Remark {
	if i := slices.IndexFunc(c.settingLines, func(r facts.Remark) bool { return strings.HasPrefix(r.Detail, name+"=") }); i >= 0 {
		return &c.settingLines[i]
	}
	return nil
}

// variable is setting, for when only the value matters.
func (c *Case) variable(name string) string {
	value, _ := c.setting(name)
	return value
}

// firstLogged stands for the job in the logs: a rank of this node if there is a live job, or else any.
func (c *Case) firstLogged() *facts.LogProcess {
	if c.Job == nil {
		if len(c.processes) == 0 {
			return nil
		}
		return &c.processes[max(0, slices.IndexFunc(c.processes, func(p facts.LogProcess) bool { return p.Bootstrap != nil }))]
	}
	for i := range c.Job.Ranks {
		if logged := c.loggedAs(&c.Job.Ranks[i]); logged != nil {
			return logged
		}
	}
	return nil
}

func (c *Case) configured(name string) (string, facts.Path) {
	for _, p := range cmp.Or(c.Job, &facts.Job{}).Ranks {
		if value, ok := p.Env[name]; ok {
			return value, ""
		}
	}
	if c.Settings != nil {
		for _, file := range c.Settings.Files {
			if value, ok := file.Values[name]; ok {
				return value, file.Path
			}
		}
	}
	return "", ""
}

// settingsKnown reports whether an unset variable can be trusted to be unset.
func (c *Case) settingsKnown() bool {
	return c.Settings != nil && len(c.Settings.Unreadable) == 0 &&
		(c.NodeCheck() || c.Job != nil && slices.ContainsFunc(c.Job.Ranks, func(p facts.Process) bool { return p.Env != nil }))
}

func (c *Case) version() facts.Version {
	for _, process := range c.processes {
		if process.Version.Known() {
			return process.Version
		}
	}
	if c.Settings != nil {
		return c.Settings.Version
	}
	return facts.Version{}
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
		if name := string(file.Name); file.Via != "" && file.Member == "" {
			// A name that starts with a dash would be read as an option.
			if values["log"] = name; strings.HasPrefix(name, "-") {
				values["log"] = "./" + name
			}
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
