package playbooks

// expectedCauses join the book with the first site file.
func expectedCauses() []Cause {
	return []Cause{
		{
			ID: ExpectedGPUs, Title: "The node has too few GPUs", Owner: "admin", Explains: []string{"launch.too-many-ranks", "launch.duplicate-gpu"},
			Advice: []Advice{
				{Kind: "fix", Text: "Drain the node and power it off and on. If a GPU stays away, have the hardware checked."},
				{Kind: "test", Text: "See which GPUs are on the bus, and whether one fell off.", Command: "lspci -d 10de:; sudo dmesg -T | grep -E 'Xid|NVRM'"},
			},
		},
		{
			ID: ExpectedPorts, Title: "The node has too few active RDMA ports", Owner: "network",
			Advice: []Advice{
				{Kind: "fix", Text: "Drain the node. Have the cable and switch port of a port that is down checked, and the slot of an adapter that is gone."},
				{Kind: "test", Text: "Compare the ports with a healthy node's.", Command: "grep . /sys/class/infiniband/*/ports/*/state"},
			},
		},
		{
			ID: ExpectedLinkRate, Title: "A link is slower than it should be", Owner: "network",
			Advice: []Advice{
				{Kind: "fix", Text: "Drain the node, and have the link's cable, optics and switch port checked."},
				{Kind: "test", Text: "See the rate that each link agreed with its switch.", Command: "grep . /sys/class/infiniband/*/ports/*/rate /sys/class/net/*/speed"},
			},
		},
		{
			ID: ExpectedVersion, Title: "A version is not the site's", Owner: "admin",
			Advice: []Advice{{Kind: "fix", Text: "Bring the node or the job's image to the site's version, or correct the site file."}},
		},
		{
			ID: ExpectedBandwidth, Title: "The benchmark is below the site's floor", Owner: "admin", Role: CostsSpeed,
			Advice: []Advice{
				{Kind: "test", Text: "Look for the bottleneck on each of these nodes, while the benchmark runs again.", Command: "unstick --symptom slow"},
			},
		},
	}
}

// explainsExpected gives, for a cause of ours, the miss that it says more about.
var explainsExpected = map[string]string{
	"gpu.fault": ExpectedGPUs, "rdma.port-down": ExpectedPorts, "rdma.no-subnet-manager": ExpectedPorts, "rdma.link-degraded": ExpectedLinkRate,
}
