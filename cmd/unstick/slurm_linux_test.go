package main

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
)

func TestLabSlurm(t *testing.T) {
	needLab(t)
	t.Parallel()
	const script = `check() { unstick check --format json --slurm-job "$1"; }
		ended() { while squeue -hj "$1" | grep -q .; do sleep .2; done; }
		SLURM_NTASKS=64 SLURM_LABELIO=1 SLURM_STDINMODE=none check $JOB
		squeue -h -s -j $JOB -o %j | sort | xargs >&2
		next=$(sbatch --parsable -N1 --gpus=2 : -N1 --gpus=4 --wrap 'srun sleep 60 : sleep 60')
		check $next
		scancel $JOB && ended $JOB && check $JOB
		until squeue -h -s -j $next | grep -q sleep; do sleep .2; done
		check $next
		scancel $next && ended $next`
	out := startCluster(t, "missing-rank", script, "LAB_SLURM=1", "LAB_USER=ada", "LAB_AS=ada")
	var results []verdict.Result
	for printed := json.NewDecoder(strings.NewReader(nodeFile(t, out, "login.out"))); ; {
		var result verdict.Result
		if err := printed.Decode(&result); err == io.EOF && len(results) == 4 {
			break
		} else if err != nil {
			t.Fatalf("after %d results: %v\n%s", len(results), err, nodeFile(t, out, "login.err"))
		}
		results = append(results, result)
	}
	hung, waiting, cancelled, mixed := results[0], results[1], results[2], results[3]
	if answerOf(hung, false) != "confirmed launch.missing-ranks 3" || !slices.Equal(hung.Causes[0].Hosts, []string{"node-b"}) {
		t.Errorf("the hang: got %s: %s", answerOf(hung, false), hung.Summary)
	}
	if steps := nodeFile(t, out, "login.err"); steps != "batch train" {
		t.Errorf("the job's steps afterwards: %s", steps)
	}
	if answerOf(waiting, false) != "confirmed job.waiting" {
		t.Errorf("the job behind it: got %s: %s", answerOf(waiting, false), waiting.Summary)
	}
	if !strings.Contains(answerOf(cancelled, false), "launch.missing-ranks 3") || len(cancelled.Nodes) > 0 {
		t.Errorf("once cancelled: got %s: %s, from %v", answerOf(cancelled, false), cancelled.Summary, cancelled.Nodes)
	}
	if contacts := mixed.Steps[0]; contacts.Status != verdict.Pass {
		t.Errorf("a heterogeneous job: %+v", contacts)
	}
}

func TestLabSlurmdUnreachable(t *testing.T) {
	needLab(t)
	t.Parallel()
	out := runCluster(t, "firewall-one-way", "unstick check --format json --slurm-job $JOB", "LAB_SLURM=1", "LAB_INSTALLED=1", "LAB_UNREACHABLE=c")
	result := nodeResult(t, out, "login")
	if answerOf(result, false) != "confirmed net.firewall" || !slices.Equal(result.Causes[0].Hosts, []string{"node-b"}) {
		t.Errorf("got %s: %s", answerOf(result, false), result.Summary)
	}
	if !slices.ContainsFunc(result.Nodes, func(g verdict.NodeGroup) bool {
		return g.State == verdict.NodeUnreached && slices.Equal(g.Hosts, []string{"node-c"})
	}) {
		t.Errorf("node-c is not shown as unreached: %+v", result.Nodes)
	}
}
