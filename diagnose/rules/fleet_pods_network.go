package rules

import (
	"fmt"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const meshSidecar = "net.mesh-sidecar"

// podCall is a socket from one of the job's pods to another.
type podCall struct {
	from, to facts.Host
	facts.Socket
}

func (j *kubeJob) calls(sockets func(*Case) []facts.Socket) (calls []podCall) {
	byAddress := map[facts.Address]facts.Host{}
	for _, pod := range filter(j.current, facts.Pod.Up) {
		byAddress[pod.Address] = pod.Name
	}
	for _, pod := range j.current {
		if c := j.inside[pod.Name]; c != nil && c.Sockets != nil {
			for _, socket := range sockets(c) {
				if to, ours := byAddress[socket.Remote.Address]; ours && to != pod.Name {
					calls = append(calls, podCall{pod.Name, to, socket})
				}
			}
		}
	}
	return calls
}

// forbiddenBy gives a test of whether a fence forbids a call.
func forbiddenBy(fence facts.Fence) func(podCall) bool {
	return func(call podCall) bool {
		selected, peer := call.to, call.from
		if fence.Egress {
			selected, peer = peer, selected
		}
		return !fence.Open.Cover(call.Remote.Port, call.Remote.Port) && slices.Contains(fence.Pods, selected) && slices.Contains(fence.Peers, peer)
	}
}

// startUpHangs reports whether every pod runs, and yet the job does not start.
func (j *kubeJob) startUpHangs() bool {
	return j.fleet.Symptom == initHang && !slices.ContainsFunc(j.current, func(p facts.Pod) bool { return !p.Up() && j.hasRanks(p) })
}

// judgePolicies needs more than a policy, since only some network plugins enforce one.
func (j *kubeJob) judgePolicies(outcome *Outcome) {
	if len(j.Fences) == 0 {
		return
	}
	unanswered := j.calls((*Case).unanswered)
	for _, fence := range j.Fences {
		if stuck := filter(unanswered, forbiddenBy(fence)); len(stuck) > 0 {
			finding := j.fenceFinding(fence, verdict.Confirmed, fmt.Sprintf("Calls from %s to %s get no answer.", stuck[0].from, stuck[0].to))
			finding.Evidence = append(finding.Evidence, evidenceFor(stuck, 3, func(call podCall) verdict.Evidence {
				return reading("pod/"+string(call.from), "%s", describeSocket(call.Socket).Text)
			})...)
			outcome.addPodFinding(finding, true, initHang)
			return
		}
	}
	ranked := map[facts.Host]bool{}
	for _, pod := range j.current {
		ranked[pod.Name] = j.hasRanks(pod)
	}
	works := func(pod facts.Host) bool { return ranked[pod] }
	i := slices.IndexFunc(j.Fences, func(f facts.Fence) bool {
		pods, peers := filter(f.Pods, works), filter(f.Peers, works)
		return !f.Open.CoverEphemeral() && len(pods) > 0 && len(peers) > 0 && (len(pods) > 1 || !slices.Equal(pods, peers))
	})
	if i < 0 {
		return
	}
	fence := j.Fences[i]
	// A policy lets replies through, so only a socket whose far end is a listener shows which way a call went.
	passed := slices.ContainsFunc(j.calls(func(c *Case) []facts.Socket { return c.Sockets.List }), func(call podCall) bool {
		callee := j.inside[call.to]
		return call.State == facts.Established && callee != nil && callee.Sockets != nil && forbiddenBy(fence)(call) &&
			slices.ContainsFunc(callee.Sockets.List, func(s facts.Socket) bool { return s.State == facts.Listening && s.Local.Port == call.Remote.Port })
	})
	if passed || !j.startUpHangs() {
		outcome.addPodFinding(j.fenceFinding(fence, verdict.Possible, "Nothing shows that it stops this job: only some clusters enforce policies."), false, "")
		return
	}
	// Where every pod's sockets were seen, a dropped call would have shown. One that is refused shows only in the log.
	seen := !slices.ContainsFunc(j.current, func(p facts.Pod) bool { return p.Up() && (j.inside[p.Name] == nil || j.inside[p.Name].Sockets == nil) })
	confidence := verdict.Likely
	if seen && !j.fleet.Joined.anyMatch(isConnectFailure) {
		confidence = verdict.Possible
	}
	finding := j.fenceFinding(fence, confidence, "If the cluster enforces it, start-up cannot finish.")
	finding.LastResort = true
	outcome.addPodFinding(finding, true, initHang)
}

func (j *kubeJob) fenceFinding(fence facts.Fence, confidence verdict.Confidence, sequel string) verdict.Finding {
	allowed, way, side := "no TCP", "into", "from"
	if len(fence.Open) > 0 {
		allowed = "only TCP " + fence.Open.String()
	}
	if fence.Egress {
		way, side = "out of", "to"
	}
	selected := filter(j.Pods, func(p facts.Pod) bool { return slices.Contains(fence.Pods, p.Name) })
	if len(selected) == 0 || len(fence.Policies) == 0 { // only in a bundle that was edited
		return j.finding(firewall, confidence, j.Pods, sequel)
	}
	who := fmt.Sprintf("Network policy %s allows", fence.Policies[0])
	if more := len(fence.Policies) - 1; more > 0 {
		who = fmt.Sprintf("Network policy %s and %d more allow", fence.Policies[0], more)
	}
	finding := j.finding(firewall, confidence, selected, fmt.Sprintf("%s %s between the job's pods, and NCCL's ports are random. %s", who, allowed, sequel))
	if len(selected) >= len(filter(j.current, func(p facts.Pod) bool { return p.Up() && j.hasRanks(p) })) {
		finding.Hosts = nil
	}
	finding.Values["policy"] = string(fence.Policies[0])
	finding.Evidence = evidenceFor(fence.Policies, 3, func(policy facts.KubeName) verdict.Evidence {
		return reading("kubectl get networkpolicies", "%s selects %s: %s %s them %s %d of the job's pods", policy, count(len(selected), "pod"), allowed, way, side, len(fence.Peers))
	})
	return finding
}

var meshNames = map[facts.Mesh]string{facts.Istio: "Istio's sidecar", facts.IstioAmbient: "Istio's ambient mesh", facts.Linkerd: "Linkerd's proxy"}

// judgeMesh never confirms: a proxy accepts every call itself, so a pod's sockets look healthy whatever it then does.
func (j *kubeJob) judgeMesh(outcome *Outcome) {
	workers := filter(j.current, func(p facts.Pod) bool { return !p.Finished() && j.hasRanks(p) })
	meshed := filter(workers, func(p facts.Pod) bool { return meshNames[p.Mesh] != "" })
	if len(meshed) == 0 || len(workers) < 2 {
		return
	}
	mesh, hangs := meshed[0].Mesh, j.startUpHangs()
	confidence, sequel := verdict.Possible, "It can hold up NCCL's start, and slows what goes over TCP."
	// The ambient mesh passes plain TCP on, unless a policy of its own says otherwise.
	if hangs && mesh != facts.IstioAmbient {
		confidence, sequel = verdict.Likely, "It often breaks calls to ports that no Service lists, as NCCL's are."
	}
	finding := j.finding(meshSidecar, confidence, meshed, fmt.Sprintf("%s takes over the connections of %s. %s", meshNames[mesh], count(len(meshed), "pod"), sequel))
	finding.LastResort = true
	if len(meshed) == len(workers) {
		finding.Hosts = nil
	}
	finding.Values[string(mesh)] = "yes"
	finding.Evidence = evidenceFor(meshed, 2, func(p facts.Pod) verdict.Evidence {
		return reading("pod/"+string(p.Name), "its TCP goes through %s", meshNames[p.Mesh])
	})
	outcome.addPodFinding(finding, hangs, initHang)
}
