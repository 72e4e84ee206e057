package report

import (
	"fmt"
	"strings"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// Contacting says how far the calls to a job's nodes have come. It is empty once no node is awaited.
func Contacting(nodes map[facts.ContactState][]string, elapsed time.Duration, named bool) string {
	total := 0
	for _, hosts := range nodes {
		total += len(hosts)
	}
	done, failed := len(nodes[facts.ContactDone]), len(nodes[facts.ContactFailed])
	if done+failed == total {
		return ""
	}
	parts := []string{fmt.Sprintf("%d of %d nodes answered", done, total)}
	if failed > 0 {
		parts = append(parts, fmt.Sprint(failed, " failed"))
	}
	for _, state := range []facts.ContactState{facts.ContactConnecting, facts.ContactCopying, facts.ContactProbing} {
		hosts := nodes[state]
		if folded := verdict.FoldHosts(hosts); len(hosts) > 0 && named && len(folded) <= 24 {
			parts = append(parts, fmt.Sprintf("%s %s", folded, state))
		} else if len(hosts) > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", len(hosts), state))
		}
	}
	return fmt.Sprintf("%s (%d s)", strings.Join(parts, ", "), int(elapsed.Seconds()))
}
