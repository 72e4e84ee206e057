package network

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// saveLimit is how long iptables-save may take; it needs about a second for 100,000 rules.
const saveLimit = 3 * time.Second

// ReadFirewall reads the rules that the job's packets pass. It needs root.
func ReadFirewall(m host.Machine, job facts.Job) (firewall facts.Firewall, err error) {
	denied := m.InNetworkOf(job.PID, func() {
		if firewall.Chains, err = readNftables(); err != nil {
			return
		}
		for _, legacy := range []struct{ family, tables, program string }{
			{"ip", "ip_tables_names", "iptables"},
			{"ip6", "ip6_tables_names", "ip6tables"},
		} {
			// Running the program where no table is loaded would load kernel modules.
			if host.Text(m.Proc(job.PID, "net", legacy.tables)) == "" {
				continue
			}
			saved, err := saveLegacy(legacy.program)
			if err != nil {
				firewall.Unread = fmt.Sprintf("legacy %s rules (%v)", legacy.program, err)
			}
			firewall.Chains = append(firewall.Chains, parseIptablesSave(legacy.family, saved)...)
		}
	})
	if denied != nil {
		return firewall, denied
	}
	return firewall, err
}

// saveLegacy runs only the system's own copy, whatever PATH says, since it runs as root.
func saveLegacy(program string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), saveLimit)
	defer cancel()
	for _, name := range []string{program + "-legacy-save", program + "-save"} {
		for _, dir := range []string{"/usr/sbin/", "/sbin/"} {
			if path, err := exec.LookPath(dir + name); err == nil {
				saved, err := exec.CommandContext(ctx, path, "-c").Output()
				return string(saved), err
			}
		}
	}
	return "", fmt.Errorf("%s-save is not installed", program)
}
