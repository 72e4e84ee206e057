package main

// hiddenProcesses need a node that lacks rank 3.
func hiddenProcesses() (knocks []knock) {
	// A rank with another group is hidden from its own user.
	const hiddenRank = `RANK=3 setpriv --reuid 1 --regid 2 --clear-groups nc -dl 10.0.0.2 0 & until ss -Hltnp | grep -q "pid=$!,"; do sleep .1; done; `
	for _, mode := range []string{"1", "2", "ptraceable"} {
		knocks = append(knocks,
			knock{"hidepid " + mode + "; stranger", "unstick check", 3, "a job may be running here out of this user's sight"},
			knock{"hidepid " + mode, "unstick check", 1, "FAULT (likely): Some ranks never joined"})
	}
	return append(knocks,
		knock{"hidepid 2; root", "unstick check", 1, "FAULT (confirmed): Some ranks never joined"},
		knock{"hidepid 2; stranger", "unstick check --pid $(pgrep -x rank)", exitUsage, "/proc hides it"},
		knock{"hidepid 2", hiddenRank + "unstick check; s=$?; kill $!; (exit $s)", 3, "Not seen: the processes that hidepid hides"})
}
