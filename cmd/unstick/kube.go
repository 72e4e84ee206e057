package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"unstick/probes/cluster"
)

type kubeFlags struct {
	kube cluster.KubeOptions
	// kubeGiven tells an empty selector, as from a variable that is not set, from none.
	kubeGiven bool
}

func (a *app) addKubeFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Func("kube", "probe the pods that this label `SELECTOR` matches, through kubectl", func(selector string) error {
		a.kube.Selector, a.kubeGiven = selector, true
		return nil
	})
	flags.StringVarP(&a.kube.Namespace, "namespace", "n", "", "with --kube: the pods' `NAMESPACE`")
	flags.StringVar(&a.kube.Container, "container", "", "with --kube: the `NAME` of the container that runs the job")
	flags.StringVar(&a.kube.Context, "context", "", "with --kube: the `NAME` of kubectl's context")
}

// kubeLauncher is nil without its flag.
func (a *app) kubeLauncher() (cluster.Launcher, error) {
	switch {
	case a.kubeGiven:
		launcher, err := cluster.NewKube(a.kube)
		if err != nil {
			return nil, err
		}
		return watchedPlan{launcher, a.learnFlagNames}, nil
	case a.kube != cluster.KubeOptions{}:
		return nil, errors.New("--namespace, --container and --context need --kube SELECTOR")
	}
	return nil, nil
}

// watchedPlan calls failed when the pods cannot be listed.
type watchedPlan struct {
	cluster.Launcher
	failed func()
}

func (w watchedPlan) Plan(ctx context.Context) (cluster.Plan, error) {
	plan, err := w.Launcher.Plan(ctx)
	if err != nil && ctx.Err() == nil {
		w.failed()
	}
	return plan, err
}
