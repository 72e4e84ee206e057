package main

import (
	"context"
	"errors"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"unstick/playbooks"
	"unstick/probes/active"
	"unstick/probes/facts"
)

func (a *app) testCommand() *cobra.Command {
	test := &cobra.Command{
		Use: "test", Short: "Run a test that sends load", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name a test: unstick test net, unstick test nccl, or unstick test storage DIR")
		},
	}
	child := &cobra.Command{
		Use: active.StorageCommand, Hidden: true,
		RunE: func(*cobra.Command, []string) error { return active.ServeStorage(os.Stdin, os.Stdout) },
	}
	network, nccl, storage := a.netTestCommand(), a.ncclTestCommand(), a.storageTestCommand()
	a.addPrivacyFlags(network, nccl, storage)
	test.AddCommand(network, nccl, storage, child)
	return test
}

// wholeSize is the form of --size and --max-size.
var wholeSize = regexp.MustCompile(`^([1-9]\d{0,5}M|[1-9]\d{0,2}G)$`)

// lookAtNode gives the facts about the job on this node, and the node with its GPUs.
func (a *app) lookAtNode(ctx context.Context, book *playbooks.Book) (live facts.Snapshot, node facts.Node, err error) {
	if live, err = gather(ctx, a.collector(book, nil), a.pid); err != nil {
		return live, node, err
	}
	withGPUs := live
	// Among several jobs, the GPUs are read only once one is chosen.
	if jobs := live.Nodes[0].Jobs.Latest(); jobs != nil && jobs.Job() == nil && len(jobs.List) > 0 {
		if withGPUs, err = gather(ctx, a.collector(book, nil), jobs.List[0].PID); err != nil {
			return live, node, err
		}
	}
	return live, withGPUs.Nodes[0], nil
}

func visibleGPUs(node facts.Node) []active.GPU {
	if names, set := os.LookupEnv("CUDA_VISIBLE_DEVICES"); set {
		return active.ListGPUs(node, &names)
	}
	return active.ListGPUs(node, nil)
}
