package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"unstick/probes/facts"
)

// replaySlurm puts stand-ins on PATH that print one recording, after the replacements. It gives their folder, which is
// also the job's. A command fails with the words in its file NAME.err.
func replaySlurm(t *testing.T, recording string, replacements ...string) string {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/slurm.txtar")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	edit := strings.NewReplacer(append(replacements, "/run/home", dir, "1501", fmt.Sprint(os.Getuid()+1501*strings.Count(recording, "cancelled")))...)
	for _, file := range archive.Files {
		if name, ours := strings.CutPrefix(file.Name, recording+"/"); ours {
			writeIn(t, dir, name+".txt", edit.Replace(string(file.Data)))
		}
	}
	writeIn(t, dir, "version.txt", edit.Replace("slurm-wlm 22.05.8"))
	for _, name := range []string{"scontrol", "sacct", "sinfo"} {
		writeIn(t, dir, name, `#!/bin/sh
case "$*" in --version) said=${0%/*}/version ;; "show step"*) said=${0%/*}/step ;; *) said=$0 ;; esac
[ ! -e "$said.err" ] || { cat "$said.err" >&2; exit 1; }
case $0 in */sacct) tr '|' '\037' ;; *) cat ;; esac <"$said.txt"`)
	}
	t.Setenv("PATH", dir+":/usr/bin:/bin")
	return dir
}

func writeIn(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

func planOf(t *testing.T, id string) (*Slurm, Plan) {
	t.Helper()
	slurm, err := NewSlurm(id)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := slurm.Plan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return slurm, plan
}

const (
	forgotten     = "slurm_load_jobs error: Invalid job id specified"
	accountingOff = "Slurm accounting storage is disabled"
)

func TestSlurmPlans(t *testing.T) {
	for _, c := range []struct {
		name, recording, id string
		edits               []string
		fails               map[string]string
		want                string
	}{
		{name: "running", recording: "running", id: "4242", want: "RUNNING on [node-a node-b], calls [node-a node-b] for 4242"},
		{name: "a name that looks like fields", recording: "running", id: "4242", edits: []string{"JobName=train", "JobName=x JobState=FAILED NodeList=other"},
			want: "RUNNING on [node-a node-b], calls [node-a node-b] for 4242"},
		{name: "one step", recording: "running", id: "4242.0", edits: []string{"gpu NodeList=node-a,node-b", "gpu NodeList=node-b"},
			want: "RUNNING on [node-b], calls [node-b] for 4242"},
		{name: "a step that has ended", recording: "running", id: "4242.0", fails: map[string]string{"step": "Job step 4242.0 not found"},
			edits: []string{"train|||RUNNING|0:0", "train|||FAILED|1:0"}, want: "FAILED on [node-a node-b], steps [0 FAILED 1:0]"},
		{name: "heterogeneous", recording: "mixed", id: "4244", want: "RUNNING on [node-a node-b], calls [node-a node-b] for "},
		{name: "held", recording: "held", id: "4243", want: "PENDING on [] (JobHeldUser)"},
		{name: "a reason that names accounts", recording: "held", id: "4243",
			edits: []string{"JobHeldUser", "Job's_account_not_permitted_to_use_this_partition_(okapi_allows_gecko_not_wombat)"},
			want:  "PENDING on [] (Job's account not permitted to use this partition)"},
		{name: "cancelled", recording: "cancelled", id: "4242", want: "CANCELLED on [node-a node-b] by root"},
		{name: "without accounting", recording: "cancelled", id: "4242", fails: map[string]string{"sacct": accountingOff}, want: "CANCELLED on [node-a node-b]"},
		{name: "only in accounting", recording: "cancelled", id: "4242", fails: map[string]string{"scontrol": forgotten}, want: "CANCELLED on [node-a node-b] by root"},
		{name: "completing", recording: "cancelled", id: "4242", edits: []string{"JobState=CANCELLED", "JobState=COMPLETING", " NodeList=node-a,", " NodeList="},
			want: "CANCELLED on [node-a node-b] by root"},
		{name: "the steps of a time limit have not failed", recording: "timeout", id: "4249", want: "TIMEOUT on [node-a] (TimeLimit)"},
		{name: "a task that crashed", recording: "task", id: "4246_2", want: "FAILED on [node-a] (NonZeroExitCode), steps [batch FAILED 11:0 0 CANCELLED 0:11]"},
		{name: "our own step", recording: "completed", id: "4248", edits: []string{"echo|||COMPLETED|0:0", "unstick|||FAILED|1:0"}, want: "COMPLETED on [node-a node-b]"},
		{name: "a later release", recording: "node-fail", id: "4250", fails: map[string]string{"scontrol": forgotten},
			edits: []string{"22.05.8", "25.05.3", "node-b|/run/home", "node-b|/none|node-b|%j.out|"}, want: "NODE_FAIL on [node-b], lost node-b"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := replaySlurm(t, c.recording, c.edits...)
			for command, words := range c.fails {
				writeIn(t, dir, command+".err", words)
			}
			if _, plan := planOf(t, c.id); inBrief(plan) != c.want {
				t.Errorf("got  %s\nwant %s", inBrief(plan), c.want)
			}
		})
	}
}

func inBrief(plan Plan) string {
	job := plan.Cluster.Slurm
	text := fmt.Sprint(job.State, " on ", job.Nodes)
	add := func(wanted bool, format string, args ...any) {
		if wanted {
			text += fmt.Sprintf(format, args...)
		}
	}
	var steps []string
	for _, step := range job.FailedSteps {
		steps = append(steps, fmt.Sprintf("%s %s %d:%d", step.ID, step.State, step.ExitCode, step.Signal))
	}
	add(job.Reason != "", " (%s)", job.Reason)
	add(job.CancelledBy != "", " by %s", job.CancelledBy)
	add(job.FailedNode != "", ", lost %s", job.FailedNode)
	add(steps != nil, ", steps %s", steps)
	add(plan.Targets != nil, ", calls %s for %s", plan.Targets, plan.SlurmJob)
	add(len(plan.Absent) > 0, ", absent %v", plan.Absent)
	return text
}

func TestSlurmSaysWhyItCannotPlan(t *testing.T) {
	for _, c := range []struct{ recording, id, scontrol, sacct, want string }{
		{"array", "4246", "", "", "it is an array: name one task, such as 4246_2"},
		{"held", "9", forgotten, accountingOff, "accounting is off"},
		{"held", "9", forgotten, "", "accounting has none"},
		{"running", "4242", "slurm_load_jobs error: Unable to contact slurm controller (connect failure)", "", "Unable to contact slurm controller"},
		{"completed", "4248.7", "", "", "no such step"},
	} {
		dir := replaySlurm(t, c.recording)
		for command, words := range map[string]string{"scontrol": c.scontrol, "sacct": c.sacct} {
			if words != "" {
				writeIn(t, dir, command+".err", words)
			}
		}
		slurm, _ := NewSlurm(c.id)
		if _, err := slurm.Plan(t.Context()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.id, err, c.want)
		}
	}
	for _, id := range []string{"0", "-1", "train", "1,2", "1_[1-3]", "1.", "1 2", "--all", strings.Repeat("9", 99)} {
		if _, err := NewSlurm(id); err == nil {
			t.Errorf("%q was taken for a job", id)
		}
	}
}

func TestASitesWrapperMayLeaveAHelperBehind(t *testing.T) {
	writeIn(t, replaySlurm(t, "running"), "scontrol", "#!/bin/sh\nsleep 0.5 &\ncat \"$0.txt\"")
	if _, plan := planOf(t, "4242"); len(plan.Targets) == 0 {
		t.Errorf("got %+v", plan)
	}
}

func TestSlurmGivesUpOnACommandThatHangs(t *testing.T) {
	writeIn(t, replaySlurm(t, "running"), "scontrol", "#!/bin/sh\nexec sleep 60")
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	slurm, _ := NewSlurm("4242")
	if _, err := slurm.Plan(ctx); err == nil || !strings.Contains(err.Error(), "scontrol did not answer") {
		t.Errorf("got %v", err)
	}
}

func TestSlurmSteps(t *testing.T) {
	t.Setenv("SLURM_NTASKS", "64")
	t.Setenv("SLURM_CONF", "/site/slurm.conf")
	for _, c := range []struct {
		recording, id, want string
		edits               []string
	}{
		{"running", "4242", "--jobid=4242 --nodelist=node-b --gres=gpu:4 ", nil},
		{"running", "4242", "--gres=gpu:a100:2,gpu:t4:1 ", []string{"gpu:4(IDX:0-3)", "gpu:a100:2(IDX:0,2),nic:1(IDX:0),gpu:t4:1(IDX:3),gpu:v100:0(IDX:N/A)"}},
		{"running", "4242", "--gres=none ", []string{"22.05.8", "21.08.5"}},
		{"mixed", "4244", "--jobid=4244 --nodelist=node-b --gres=gpu:1 --het-group=1 ", nil},
	} {
		replaySlurm(t, c.recording, c.edits...)
		slurm, _ := planOf(t, c.id)
		command := strings.Join(slurm.Command("node-b", "true"), " ")
		if !strings.Contains(command, c.want) || !strings.Contains(command, "-u SLURM_NTASKS") || strings.Contains(command, "SLURM_CONF") {
			t.Errorf("got %s, want %s", command, c.want)
		}
	}
}

func TestSlurmCallsNoNodeInVain(t *testing.T) {
	replaySlurm(t, "running", "UserId=ada(1501)", fmt.Sprintf("UserId=ada(%d)", os.Getuid()+1),
		"node-b|allocated|Unknown|none", "node-b|down*|1798900450|Not responding | NHC\nnode-b|down*|1798900450|again\nnode-z|drained|1|not ours")
	_, plan := planOf(t, "4242")
	if a, b := plan.Absent["node-a"], plan.Absent["node-b"]; a.Barrier != facts.NotAllowed || b.Barrier != facts.Unreachable {
		t.Errorf("got %+v", plan.Absent)
	}
	want := facts.SlurmNode{Host: "node-b", State: "down", Silent: true, Reason: "Not responding | NHC", Since: time.Unix(1798900450, 0).UTC()}
	if unwell := plan.Cluster.Slurm.Unwell; !slices.Equal(unwell, []facts.SlurmNode{want}) {
		t.Errorf("got %+v", unwell)
	}
}

func TestSlurmBarriers(t *testing.T) {
	for words, want := range map[string]facts.Barrier{
		"Task launch for StepId=4242.1 failed on node node-c: Communication connection failure":        facts.Unreachable,
		"Task launch for StepId=4242.1 failed on node node-c: Socket timed out on send/recv operation": facts.Silent,
		"Unable to create step for job 4242: Access/permission denied":                                 facts.NotAllowed,
		"Unable to confirm allocation for job 4242: Socket timed out on send/recv operation":           facts.OtherProblem,
		"Unable to create step for job 4243: Invalid generic resource (gres) specification":            facts.OtherProblem,
		"Slurm job 4242 has expired": facts.NotRunning,
	} {
		if got := new(Slurm).Barrier(1, "srun: error: "+words); got != want {
			t.Errorf("%s: got %s, want %s", words, got, want)
		}
	}
}

func TestSlurmOutputs(t *testing.T) {
	const during, long = 1798900472, 86400
	for _, c := range []struct {
		name, recording, id, pattern string
		read                         []string
		others                       map[string]int64 // by when they were written
		overwritten                  bool
	}{
		{name: "those beside it", recording: "completed", id: "4248", pattern: "slurm-4248.out",
			read:   []string{"logs/4248_rank1.err", "nccl.4248.node-b.log", "slurm-4248.out"},
			others: map[string]int64{"slurm-42480.out": during, "slurm-14248.out": during, "model-4248.pt": during, "step-4248.log": during - long}},
		{name: "the task that has its array's number", recording: "task", id: "4246_2",
			read: []string{"my job-4246_002.node-a.out"}, others: map[string]int64{"my job-4246_001.node-a.out": during}},
		{name: "one for each node", recording: "completed", id: "4248", pattern: "a[1]/%N.%2t.100%%.txt",
			read: []string{"a[1]/node-a.00.100%.txt", "a[1]/node-b.01.100%.txt"}, others: map[string]int64{"a[1]/node-z.00.100%.txt": during - long}},
		{name: "a later job's", recording: "completed", id: "4248", pattern: "train.out", others: map[string]int64{"train.out": during + long}, overwritten: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := replaySlurm(t, c.recording, "slurm-4248.out", c.pattern)
			write := func(name string, at int64) {
				writeIn(t, dir, name, "text")
				if err := os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Unix(at, 0)); err != nil {
					t.Fatal(err)
				}
			}
			for _, name := range c.read {
				write(name, during)
			}
			for name, at := range c.others {
				write(name, at)
			}
			_, plan := planOf(t, c.id)
			var got []string
			for _, input := range plan.Logs {
				got = append(got, strings.TrimPrefix(input.Path, dir+"/"))
			}
			if !slices.Equal(got, c.read) || plan.Cluster.Slurm.Overwritten != c.overwritten {
				t.Errorf("got %q, and %+v", got, plan.Cluster.Slurm)
			}
		})
	}
}

func TestAJobThatEmptiesItsBurstBufferHasNotFailed(t *testing.T) {
	for state, want := range map[string]facts.SlurmState{"STAGE_OUT": facts.SlurmCompleted, "FAILED": facts.SlurmFailed} {
		job := &facts.SlurmJob{SlurmRun: slurmRun(state, "0:0", "100", "200")}
		parts := []allocation{{number: "7", SlurmJob: facts.SlurmJob{SlurmRun: slurmRun("COMPLETED", "0:0", "100", "200")}}}
		if (history{parts: parts}).complete(job, parts); job.State != want {
			t.Errorf("%s became %s", state, job.State)
		}
	}
}
