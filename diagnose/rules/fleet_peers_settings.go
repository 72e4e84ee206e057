package rules

import (
	"cmp"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// ownVersion is that of the node's own ranks, whatever else its logs hold.
func (m *member) ownVersion() facts.Version {
	if logged := m.firstLogged(); logged != nil && logged.Version.Known() {
		return logged.Version
	}
	return cmp.Or(m.Settings, &facts.Settings{}).Version
}

// mixedVersions matters only during start-up. Releases that have got through it together do understand each other.
func (p *peers) mixedVersions() *verdict.Finding {
	inNCCL := filter(p.members, func(m *member) bool { return m.networkChosen() && m.ownVersion().Known() })
	finding := disagreement("launch.version-mismatch", "NCCL's version", sidesBy(inNCCL, func(m *member) string { return m.ownVersion().String() }), nil,
		func(m *member) []verdict.Evidence {
			return []verdict.Evidence{reading(cmp.Or(string(m.Job.Lead().Library), "NCCL"), "version %s", m.ownVersion())}
		})
	if finding == nil || !p.anyMember(func(m *member) bool { return m.anyLive(rank.waiting) }) {
		return nil
	}
	// A call that never arrives is not refused for its version.
	finding.Confidence = sureIf(len(p.socketCalls()) == 0 && !p.anyMember(func(m *member) bool { return m.anyLive(rank.started) }))
	finding.Values["version"] = finding.Values["value"]
	return finding
}

// Ranks that differ in one of the first cannot meet. With one of the second, they send what their peers do not expect.
var (
	shapesBootstrap = []string{"NCCL_OOB_NET_ENABLE", "NCCL_SOCKET_MAGIC"}
	shapesTraffic   = []string{"NCCL_ALGO", "NCCL_PROTO", "NCCL_BUFFSIZE", "NCCL_RUNTIME_CONNECT", "NCCL_IB_QPS_PER_CONNECTION"}
)

func (p *peers) mixedSettings() *verdict.Finding {
	if !p.hangs() {
		return nil
	}
	known, telling := filter(p.members, (*member).settingsKnown), shapesBootstrap
	if p.met() {
		telling = shapesTraffic
	}
	for _, name := range slices.Concat(telling, mustAgree) {
		value := func(m *member) string { return cmp.Or(m.variable(name), "unset") }
		// NCCL logs a variable only once it has read it, so a program that sets its own may just be further on.
		if len(sidesBy(known, func(m *member) string { own, _ := m.configured(name); return "=" + own })) < 2 {
			continue
		}
		finding := disagreement(configMismatch, name, sidesBy(known, value), nil, func(m *member) []verdict.Evidence {
			if evidence := m.settingEvidence(name); evidence != nil {
				return evidence
			}
			return []verdict.Evidence{reading("the job's environment", "%s is not set", name)}
		})
		if finding == nil {
			continue
		}
		if !slices.Contains(telling, name) {
			finding.Confidence = verdict.Possible
		}
		finding.LastResort = true
		if finding.Values["value"] == "unset" {
			delete(finding.Values, "value")
		}
		return finding
	}
	return nil
}
