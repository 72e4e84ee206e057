package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const configMismatch = "launch.config-mismatch"

func ranksAgree(c *Case) Outcome {
	switch {
	case len(c.ranks) == 0 || c.Job != nil && c.Job.Denied:
		return skipped("no rank's settings are in sight")
	case c.running() && !c.anyMatch(func(m facts.Match) bool { return m.Process != facts.Unknown && !c.isHarmless(m) }):
		return pass("Well enough to have started")
	}
	var findings []verdict.Finding
	for _, check := range []func() *verdict.Finding{
		c.differentVersions, c.duplicateRanks, c.differentSizes, c.surplusRanks, c.sharedGPU, c.differentNetworks, c.differentSettings,
	} {
		if finding := check(); finding != nil {
			findings = append(findings, *finding)
		}
	}
	switch {
	case len(findings) > 0:
		return found(findings...)
	case len(c.ranks) == 1:
		return skipped("only one rank is in sight")
	}
	return pass("The " + count(len(c.ranks), "rank") + " in sight do")
}

// camp is the ranks that have one value of something.
type camp struct {
	value string
	ranks []rank
}

// campsBy groups the ranks for which a value is known, the largest group first.
func campsBy(ranks []rank, value func(rank) string) []camp {
	var camps []camp
	index := map[string]int{}
	for _, r := range ranks {
		if v := value(r); v != "" {
			if _, seen := index[v]; !seen {
				index[v], camps = len(camps), append(camps, camp{value: v})
			}
			camps[index[v]].ranks = append(camps[index[v]].ranks, r)
		}
	}
	slices.SortStableFunc(camps, func(a, b camp) int { return len(b.ranks) - len(a.ranks) })
	return camps
}

// disagreement blames the odd ones out, if the rest are a majority.
func (c *Case) disagreement(cause, what string, value func(rank) string) *verdict.Finding {
	first := ""
	if !c.anyRank(func(r rank) bool {
		v := value(r)
		first = cmp.Or(first, v)
		return v != "" && v != first
	}) {
		return nil
	}
	camps := campsBy(c.ranks, value)
	usual, odd := camps[0], camps[1]
	finding := &verdict.Finding{
		Cause: cause, Confidence: verdict.Likely, Values: map[string]string{"variable": what, "value": usual.value},
		Summary: fmt.Sprintf("%s is %s on %s, but %s on %s.", what, odd.value, whereabouts(odd.ranks), usual.value, whereabouts(usual.ranks)),
	}
	for _, side := range []camp{odd, usual} {
		finding.Evidence = append(finding.Evidence, reading(c.sourceOf(side.ranks[0]), "%s is %s", what, side.value))
	}
	if len(usual.ranks) > len(odd.ranks) {
		var others []rank
		for _, side := range camps[1:] {
			others = append(others, side.ranks...)
		}
		finding.Hosts, finding.Ranks = hostsOf(others), numbersOf(others)
	}
	return finding
}

func whereabouts(ranks []rank) string {
	return verdict.FoldHosts(hostsOf(ranks)) + " (" + nameRanks(ranks) + ")"
}

func (c *Case) sourceOf(r rank) string {
	if r.live != nil {
		return fmt.Sprintf("/proc/%d", r.live.PID)
	}
	return fmt.Sprintf("%s, process %d on %s", c.Logs.Files[r.logged.PhaseLine.File].Name, r.logged.PID, r.host)
}

// inOneCommunicator reports whether the logs show all the ranks waiting for the same communicator, as far as they say.
func (c *Case) inOneCommunicator() bool {
	return len(campsBy(c.ranks, func(r rank) string {
		if r.logged != nil && len(r.logged.Open) > 0 {
			return r.logged.Open[0].ID
		}
		return ""
	})) <= 1 && !c.anyRank(rank.started)
}

func (c *Case) differentVersions() *verdict.Finding {
	finding := c.disagreement("launch.version-mismatch", "NCCL's version", func(r rank) string {
		if r.logged != nil && r.logged.Version.Known() {
			return r.logged.Version.String()
		}
		if r.live != nil {
			if _, suffix, _ := strings.Cut(string(r.live.Library), "libnccl.so."); facts.ParseVersion(suffix).Known() {
				return suffix
			}
		}
		return ""
	})
	if finding != nil {
		finding.Confidence, finding.Values["version"] = sureIf(c.inOneCommunicator()), finding.Values["value"]
	}
	return finding
}

// seat is a rank's claim on the job: the communicator that it waits in, or else what its launcher told it.
func seat(r rank) (facts.Membership, bool) {
	if r.logged != nil && len(r.logged.Open) == 1 && r.logged.Open[0].ID != "" {
		return r.logged.Open[0], true
	}
	if r.live != nil && r.live.Rank != facts.Unknown && r.live.World > 0 && (r.logged == nil || r.logged.Completed == 0) {
		return facts.Membership{Rank: r.live.Rank, Size: r.live.World}, true
	}
	return facts.Membership{}, false
}

func (c *Case) duplicateRanks() *verdict.Finding {
	camps := campsBy(filter(c.ranks, rank.waiting), func(r rank) string {
		if place, ok := seat(r); ok {
			return place.ID + " " + strconv.Itoa(place.Rank)
		}
		return ""
	})
	if len(camps) == 0 || len(camps[0].ranks) < 2 {
		return nil
	}
	twins := camps[0].ranks
	place, _ := seat(twins[0])
	return &verdict.Finding{
		Cause: "launch.duplicate-rank", Confidence: sureIf(place.ID != ""), Hosts: hostsOf(twins), Ranks: numbersOf(twins),
		Summary: fmt.Sprintf("%s on %s claim rank %d of %d.",
			prose.Capitalised(count(len(twins), "process")), verdict.FoldHosts(hostsOf(twins)), place.Rank, place.Size),
		Evidence: evidenceFor(twins, 4, c.rankEvidence), Values: map[string]string{"value": strconv.Itoa(place.Rank)},
	}
}

func (c *Case) rankEvidence(r rank) verdict.Evidence {
	if r.logged == nil {
		return describeProcess(*r.live)
	}
	return c.phaseEvidence(r)
}

func (c *Case) differentSizes() *verdict.Finding {
	// A communicator may be a group within the world, so its size is compared only with its own members' view.
	finding := c.disagreement(configMismatch, "The world size", func(r rank) string {
		if r.live == nil || r.live.World == 0 {
			return ""
		}
		return strconv.Itoa(r.live.World)
	})
	if finding == nil && c.inOneCommunicator() {
		finding = c.disagreement(configMismatch, "The world size", func(r rank) string {
			if place, _ := seat(r); place.ID != "" {
				return strconv.Itoa(place.Size)
			}
			return ""
		})
	}
	if finding != nil {
		finding.Confidence, finding.Values["variable"] = sureIf(c.anyRank(rank.waiting)), "WORLD_SIZE"
	}
	return finding
}

// visibleGPUs counts what CUDA shows a rank, if every rank is shown the same.
func (c *Case) visibleGPUs() (n int, source string) {
	lists := campsBy(c.ranks, func(r rank) string {
		if r.live == nil {
			return ""
		}
		return cmp.Or(r.live.Env["CUDA_VISIBLE_DEVICES"], "all")
	})
	if len(lists) != 1 {
		return 0, ""
	}
	if list := lists[0].value; list != "all" {
		return len(strings.Split(list, ",")), "CUDA_VISIBLE_DEVICES=" + list
	}
	n, _ = c.gpuCount()
	return n, "this node"
}

// surplusRanks is likely only inside NCCL's start-up: ranks may share a GPU on purpose, if they use Gloo.
func (c *Case) surplusRanks() *verdict.Finding {
	if c.Job == nil || len(c.Job.Ranks) < 2 {
		return nil
	}
	gpus, source := c.visibleGPUs()
	here := max(len(filter(c.ranks, func(r rank) bool { return r.live != nil && r.waiting() })), c.Job.Ranks[0].LocalWorld)
	if sharing := c.variable("NCCL_MULTI_RANK_GPU_ENABLE"); gpus == 0 || here <= gpus || sharing == "1" {
		return nil
	}
	return &verdict.Finding{
		Cause: "launch.too-many-ranks", Confidence: c.stuckIn(), Hosts: c.here(), Values: map[string]string{"gpus": strconv.Itoa(gpus)},
		Summary:  fmt.Sprintf("The launcher starts %s here, but %s has %s.", count(here, "rank"), source, count(gpus, "GPU")),
		Evidence: evidenceFor(c.Job.Ranks, 4, describeProcess),
	}
}

// sharedGPU is only possible, because MIG instances share their GPU's device file.
func (c *Case) sharedGPU() *verdict.Finding {
	camps := campsBy(filter(c.ranks, rank.waiting), func(r rank) string {
		if r.live != nil && len(r.live.GPUs) == 1 {
			return strconv.Itoa(r.live.GPUs[0])
		}
		return ""
	})
	if len(camps) == 0 || len(camps[0].ranks) < 2 {
		return nil
	}
	sharers, gpu := camps[0].ranks, camps[0].value
	return &verdict.Finding{
		Cause: "launch.duplicate-gpu", Confidence: verdict.Possible, Hosts: c.here(), Ranks: numbersOf(sharers), Values: map[string]string{"gpu": gpu},
		Summary:  fmt.Sprintf("%s have opened no GPU but /dev/nvidia%s.", prose.Capitalised(nameRanks(sharers)), gpu),
		Evidence: evidenceFor(sharers, 4, c.rankEvidence),
	}
}

// differentNetworks cannot matter before the ranks connect their transports.
func (c *Case) differentNetworks() *verdict.Finding {
	finding := c.disagreement(configMismatch, "NCCL's network", func(r rank) string {
		if r.logged == nil {
			return ""
		}
		return r.logged.Network
	})
	if finding == nil {
		return nil
	}
	finding.Values["variable"] = "NCCL_NET"
	if c.anyRank(rank.inBootstrap) {
		finding.Confidence = verdict.Possible
	}
	for _, r := range c.ranks {
		if r.logged != nil && r.logged.Network == "Socket" && r.logged.Settings["NCCL_IB_DISABLE"] == "1" {
			finding.Summary += fmt.Sprintf(" NCCL_IB_DISABLE=1 is set on %s.", r.host)
			finding.Values["variable"], finding.Values["value"] = "NCCL_IB_DISABLE", "0"
			break
		}
	}
	return finding
}

// mustAgree lists variables that shape what ranks send each other. Those that name a local device may well differ.
var mustAgree = []string{
	"NCCL_ALGO", "NCCL_PROTO", "NCCL_NET", "NCCL_IB_DISABLE", "NCCL_BUFFSIZE", "NCCL_P2P_DISABLE", "NCCL_SHM_DISABLE", "NCCL_CUMEM_ENABLE",
	"NCCL_NVLS_ENABLE", "NCCL_COLLNET_ENABLE", "NCCL_CROSS_NIC", "NCCL_RUNTIME_CONNECT", "NCCL_OOB_NET_ENABLE", "NCCL_COMM_ID", "NCCL_SOCKET_MAGIC",
	"NCCL_MIN_NCHANNELS", "NCCL_MAX_NCHANNELS", "NCCL_IB_QPS_PER_CONNECTION", "NCCL_NSOCKS_PERTHREAD", "NCCL_SOCKET_NTHREADS",
}

// differentSettings trusts an unset variable only in an environment. A log shows one only once NCCL has read it.
func (c *Case) differentSettings() *verdict.Finding {
	for _, name := range mustAgree {
		finding := c.disagreement(configMismatch, name, func(r rank) string {
			if r.live != nil && r.live.Env != nil && len(c.ranks) == len(c.Job.Ranks) {
				return cmp.Or(r.live.Env[name], "unset")
			}
			if r.logged != nil {
				return r.logged.Settings[name]
			}
			return ""
		})
		if finding != nil {
			finding.Confidence = verdict.Possible
			if finding.Values["value"] == "unset" {
				delete(finding.Values, "value")
			}
			return finding
		}
	}
	return nil
}
