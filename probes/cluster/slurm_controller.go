package cluster

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"unstick/probes/facts"
)

// allocation is a job, a task of an array or a component of a heterogeneous job.
type allocation struct {
	facts.SlurmJob
	number            string // its own, which differs from the id of a task or a component
	array, task       string
	leader, component string // in a heterogeneous job
	uid               int
	name              string
	directory         string
	outputs           []string              // patterns
	gpus              map[facts.Host]string // as --gres takes them
}

var errNoSuchJob = errors.New("no such job is in Slurm's queue")

func askController(ctx context.Context, id string) ([]allocation, error) {
	said, err := askSlurm(ctx, "scontrol", "--all", "--details", "show", "job", id)
	if err != nil && (strings.Contains(err.Error(), "Invalid job id") || strings.HasSuffix(err.Error(), id+" not found")) {
		return nil, errNoSuchJob
	}
	if err != nil {
		return nil, err
	}
	return readJobs(said)
}

// record is what scontrol shows of one thing, in order. A key can come again.
type record []struct{ key, value string }

func (r record) get(key string) string {
	for _, field := range r {
		if field.key == key && field.value != "(null)" {
			return field.value
		}
	}
	return ""
}

// freeText lists the keys whose values may have spaces and "=", and so run to the end of their line.
var freeText = []string{"JobName", "Name", "Command", "SubmitLine", "WorkDir", "StdErr", "StdIn", "StdOut", "Comment", "AdminComment", "SystemComment", "Extra"}

// readRecords begins a record at each line that starts with the first key.
func readRecords(said, first string) (records []record) {
	for line := range strings.Lines(said) {
		if strings.HasPrefix(line, first+"=") {
			records = append(records, nil)
		}
		for rest := strings.TrimSpace(line); rest != "" && records != nil; {
			word, after, _ := strings.Cut(rest, " ")
			key, value, _ := strings.Cut(word, "=")
			if slices.Contains(freeText, key) {
				value, after = strings.TrimPrefix(rest, key+"="), ""
			}
			last := &records[len(records)-1]
			*last, rest = append(*last, struct{ key, value string }{key, value}), after
		}
	}
	return records
}

var jobNumber = regexp.MustCompile(`^\d+$`)

func readJobs(said string) (parts []allocation, err error) {
	for _, r := range readRecords(said, "JobId") {
		owner, uid, _ := strings.Cut(r.get("UserId"), "(")
		part := allocation{
			number: r.get("JobId"), array: r.get("ArrayJobId"), task: r.get("ArrayTaskId"),
			leader: r.get("HetJobId"), component: r.get("HetJobOffset"),
			uid: leadingNumber(uid), name: r.get("JobName"), directory: r.get("WorkDir"), gpus: readGPUs(r),
			outputs: []string{r.get("StdOut"), r.get("StdErr")},
			SlurmJob: facts.SlurmJob{
				Owner: facts.User(facts.Clean(owner)), Reason: slurmReason(r.get("Reason")), Restarts: leadingNumber(r.get("Restarts")),
				SlurmRun:  slurmRun(r.get("JobState"), r.get("ExitCode"), r.get("StartTime"), r.get("EndTime")),
				Submitted: slurmTime(r.get("SubmitTime")), Limit: slurmLimit(r.get("TimeLimit")),
				Nodes: slurmHosts(r.get("NodeList")), FailedNode: onlyHost(slurmHosts(r.get("FailedNode"))),
			},
		}
		if part.State == facts.SlurmPending {
			part.Expected = slurmTime(r.get("StartTime"))
		}
		if part.State.Runs() && len(part.Nodes) == 0 {
			return nil, fmt.Errorf("cannot read its list of nodes, %.60q", r.get("NodeList"))
		}
		if part.State != "" && jobNumber.MatchString(part.number) {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return nil, fmt.Errorf("scontrol shows no job, but says %.80q", facts.Clean(lastWords(said)))
	}
	return parts, nil
}

func onlyHost(hosts []facts.Host) facts.Host {
	if len(hosts) != 1 {
		return ""
	}
	return hosts[0]
}

// slurmReason leaves out the list that ends "ReqNodeNotAvail,_UnavailableNodes:gpu[1-2]". Those nodes are not the job's.
// It also leaves out the partitions, accounts and groups that follow "not_permitted_to_use_this_partition", which have no aliases.
func slurmReason(text string) string {
	if text, _, _ = strings.Cut(text, ",_UnavailableNodes"); text == "None" {
		return ""
	}
	if before, _, named := strings.Cut(text, "this_partition"); named {
		text = before + "this_partition"
	}
	return facts.Clean(strings.ReplaceAll(text, "_", " "))
}

// heldGPUs finds the counts in "gpu:a100:2(IDX:0-1),gpu:t4:1(IDX:3),nic:1".
var heldGPUs = regexp.MustCompile(`(?:^|,)(gpu(?::[\w.-]+)?:[1-9]\d*)\(IDX`)

// readGPUs reads the lines that --details adds: "Nodes=gpu[1-2] CPU_IDs=0-7 Mem=1000 GRES=gpu:4(IDX:0-3)".
func readGPUs(r record) map[facts.Host]string {
	gpus := map[facts.Host]string{}
	var nodes []facts.Host
	for _, field := range r {
		switch field.key {
		case "Nodes":
			nodes = slurmHosts(field.value)
		case "GRES":
			var kinds []string
			for _, match := range heldGPUs.FindAllStringSubmatch(field.value, -1) {
				kinds = append(kinds, match[1])
			}
			for _, node := range nodes {
				gpus[node] = strings.Join(kinds, ",")
			}
		}
	}
	return gpus
}
