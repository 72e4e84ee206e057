package main

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"unstick/playbooks"
	"unstick/probes/cluster"
	"unstick/probes/facts"
	"unstick/probes/redact"
	"unstick/tui"
)

type clusterFlags struct {
	ssh      string
	parallel int
	slurmFlags
	kubeFlags
}

func (a *app) addClusterFlags(commands ...*cobra.Command) {
	for _, cmd := range commands {
		// An empty variable in a script must not turn into a verdict on the login node.
		cmd.Flags().Func("ssh", "probe these `HOSTS`, such as gpu[01-32], or those in this file", func(hosts string) error {
			if hosts == "" || a.ssh != "" {
				return errors.New("give one list of hosts, such as gpu[01-32],login")
			}
			a.ssh = hosts
			return nil
		})
		a.addSlurmFlags(cmd)
		a.addKubeFlags(cmd)
		cmd.Flags().IntVar(&a.parallel, "parallel", cluster.DefaultParallel, "probe `N` nodes at a time")
	}
}

func (a *app) sshLauncher() (cluster.Launcher, error) {
	if a.ssh == "" {
		return nil, nil
	}
	return cluster.NewSSH(a.ssh)
}

// launcher is nil unless a flag names a job's nodes.
func (a *app) launcher() (cluster.Launcher, error) {
	var named []cluster.Launcher
	for _, fromFlags := range []func() (cluster.Launcher, error){a.sshLauncher, a.slurmLauncher, a.kubeLauncher} {
		launcher, err := fromFlags()
		if err != nil {
			a.learnFlagNames()
			return nil, err
		}
		if launcher != nil {
			named = append(named, launcher)
		}
	}
	switch {
	case len(named) > 1:
		return nil, errors.New("give only one of --slurm-job, --ssh and --kube")
	case len(named) == 1 && a.parallel < 1:
		return nil, errors.New("--parallel must be at least 1")
	case len(named) == 1:
		return named[0], nil
	case a.parallel != cluster.DefaultParallel && a.parallel != 0:
		return nil, errors.New("--parallel needs --slurm-job, --ssh or --kube")
	}
	return nil, nil
}

var nameInFlag = regexp.MustCompile(`[\w.-]*[[:alpha:]][\w.-]*`)

// learnFlagNames lets --redact hide what the flags name in an error, which comes before any fact.
func (a *app) learnFlagNames() {
	if !a.redact {
		return
	}
	table, err := a.loadAliases()
	if err != nil {
		a.table = redact.New() // the error at hand is the one to report
		table = a.table
	}
	var hosts []facts.Host
	if !strings.Contains(a.ssh, "/") {
		for _, name := range nameInFlag.FindAllString(a.ssh, -1) {
			hosts = append(hosts, facts.Host(name))
		}
	}
	var others facts.KubeEvent
	for _, name := range nameInFlag.FindAllString(strings.Join([]string{a.slurmJob, a.kube.Selector, a.kube.Namespace, a.kube.Container, a.kube.Context}, " "), -1) {
		others.Names = append(others.Names, facts.KubeName(name))
	}
	named := facts.Cluster{Slurm: &facts.SlurmJob{Nodes: hosts}, Kube: &facts.KubeJob{Refusals: []facts.KubeEvent{others}}}
	table.Snapshot(facts.Snapshot{Cluster: facts.Read("", time.Time{}, named, nil)})
}

// clusterSource is nil unless a flag names a job's nodes.
func (a *app) clusterSource(book *playbooks.Book, paths []string) (tui.Source, error) {
	launcher, err := a.launcher()
	switch {
	case launcher == nil:
		return nil, err
	case a.offline, a.manual:
		return nil, errors.New("--offline and --manual probe no machine, so they cannot reach a job's nodes")
	case a.pid != 0, a.root != "":
		return nil, errors.New("--pid and --root are about this machine, so they cannot go with a job's nodes")
	case a.follow:
		return nil, errors.New("--follow cannot go with a job's nodes: follow its log, or press r to probe them again")
	case slices.ContainsFunc(paths, a.namesBundle):
		return nil, errors.New("a bundle is of an earlier time, so it cannot go with a job's nodes: use check --compare")
	}
	budgetForNodes()
	return &cluster.Collector{
		Launcher: launcher, Paths: paths, Stdin: a.stdin(), Storage: a.storage, Timeout: a.timeout, Parallel: a.parallel, Signatures: book.ForScanner(),
	}, nil
}
