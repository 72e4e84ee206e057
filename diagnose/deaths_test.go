package diagnose

import (
	"time"

	"unstick/probes/facts"
)

func init() {
	oomKill := func(name string, afterStart time.Duration) func(*scene) {
		return func(s *scene) {
			kill := facts.OOMKill{PID: 4242, Name: name, At: s.latestJob().Ranks[0].Started.Add(afterStart), Text: "Out of memory: Killed process 4242"}
			s.Nodes[0].Kernel = facts.Read("/dev/kmsg", s.Now, facts.Kernel{Records: 9, OOMKills: []facts.OOMKill{kill}}, nil)
			s.job(func(j *facts.Job) { j.Ranks = j.Ranks[:1] })
		}
	}
	liveCases = append(liveCases, []liveCase{
		{"the kernel killed a rank", "healthy", oomKill("pt_main_thread", time.Second), "likely job.host-oom"},
		{"the kernel killed an earlier job's rank", "healthy", oomKill("python", -time.Hour), "not job.host-oom"},
		{"the kernel killed a daemon", "healthy", oomKill("fluent-bit", time.Second), "not job.host-oom"},
	}...)
}
