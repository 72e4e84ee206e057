package cost

import "cmp"

// Variant is a way in which a run departs from what its hardware does by default.
type Variant string

// The variants.
const (
	WithoutNVLS      Variant = "without NVLS"
	WithSHARP        Variant = "with SHARP"
	WithoutRack      Variant = "without NVLink between nodes"
	WithoutGPUDirect Variant = "without GPUDirect RDMA"
)

// Result is a bus bandwidth that someone has published.
type Result struct {
	GPU         string // the Name of one of GPUs
	Nodes, GPUs int    // GPUs in each node
	AnyScale    bool   // the source says only that there are several nodes, so Nodes is an example
	Fabric      Fabric
	NodeRate    float64 // the line rate of a node's rails together; 0 if the run uses none
	Variant     Variant
	Collective  Collective
	Size        float64
	Bus         float64
	Floor       bool // a vendor's pass mark, not a measurement
	Source      string
}

// Predict is the model's answer for the same run.
func (r Result) Predict() Estimate {
	gpu, _ := FindGPU(r.GPU)
	c := gpu.Cluster(r.Nodes, r.GPUs, r.Fabric.Link(r.NodeRate))
	switch r.Variant {
	case WithoutNVLS:
		c.InSwitch = 0
	case WithSHARP:
		c.SHARP = true
	case WithoutRack:
		c.RackNodes = 0
	case WithoutGPUDirect: // the model knows nothing of the copy through host memory
	}
	if r.Collective == AllGather {
		return c.AllGather(r.Size)
	}
	return c.Best(r.Size)
}

// Published lists the results, from one node upwards.
func Published() []Result {
	const (
		azureChecks   = "Azure/azurehpc-health-checks"
		azureBaseline = "Azure/ai-infrastructure-on-azure"
		book          = "stas00/ml-engineering"
		aws           = "aws-samples/awsome-distributed-training"
		google        = "GoogleCloudPlatform/cluster-toolkit"
		coreWeave     = "coreweave/nccl-tests"
		ncclIssue     = "NVIDIA/nccl issue 1579"
	)
	// Google's plugin sends TCP from the GPU's memory. The GH200 result does not name its fabric.
	tcpxo, rdma := Fabric{"TCPXO", TCP.Latency}, Fabric{"RDMA", networkLatency}
	results := []Result{
		{GPU: "V100 SXM", Nodes: 1, GPUs: 8, Size: 8 * GiB, Bus: 110 * GB, Floor: true, Source: azureChecks},
		{GPU: "A100 PCIe", Nodes: 1, GPUs: 4, Size: 8 * GiB, Bus: 25 * GB, Floor: true, Source: azureChecks},
		{GPU: "H100 NVL", Nodes: 1, GPUs: 2, Size: 16 * GiB, Bus: 208 * GB, Floor: true, Source: azureChecks},
		{GPU: "A100 SXM", Nodes: 1, GPUs: 8, Size: 16 * GiB, Bus: 235 * GB, Source: book},
		{GPU: "A100 SXM", Nodes: 1, GPUs: 8, Size: 16 * GiB, Bus: 228 * GB, Floor: true, Source: azureChecks},
		{GPU: "H100 SXM", Nodes: 1, GPUs: 8, Size: 16 * GiB, Bus: 460 * GB, Floor: true, Source: azureChecks},
		{GPU: "H200 SXM", Nodes: 1, GPUs: 8, Size: 16 * GiB, Bus: 482 * GB, Source: book},
		{GPU: "H200 SXM", Nodes: 1, GPUs: 8, Size: 16 * GiB, Bus: 368 * GB, Variant: WithoutNVLS, Source: book},
		{GPU: "H200 SXM", Nodes: 1, GPUs: 8, Size: 16 * GiB, Bus: 431 * GB, Floor: true, Source: azureChecks},
		{GPU: "H200 SXM", Nodes: 1, GPUs: 8, Size: MiB, Bus: 40 * GB, Source: book},
		{GPU: "H200 SXM", Nodes: 1, GPUs: 4, Size: 8 * GiB, Bus: 363 * GB, Source: book},
		{GPU: "B200", Nodes: 1, GPUs: 4, Size: 8 * GiB, Bus: 673 * GB, Source: book},
		{GPU: "B200", Nodes: 1, GPUs: 8, Size: 8 * GiB, Bus: 838 * GB, Source: book},
		{GPU: "B200", Nodes: 1, GPUs: 8, Size: 8 * GiB, Bus: 682 * GB, Variant: WithoutNVLS, Source: book},

		{GPU: "A100 SXM", Nodes: 2, GPUs: 8, Fabric: EFA, NodeRate: 400 * Gb, Size: 2 * GiB, Bus: 78 * GB, Source: aws},
		{GPU: "H100 SXM", Nodes: 2, GPUs: 8, Fabric: EFA, NodeRate: 3200 * Gb, Size: 2 * GiB, Bus: 444 * GB, Source: aws},
		{GPU: "H100 SXM", Nodes: 2, GPUs: 8, Fabric: EFA, NodeRate: 3200 * Gb, Size: 16 * GiB, Bus: 487 * GB, Source: aws},
		{GPU: "H100 SXM", Nodes: 2, GPUs: 8, Fabric: tcpxo, NodeRate: 1600 * Gb, Collective: AllGather, Size: 8 * GiB, Bus: 189 * GB, Source: google},
		{GPU: "H200 SXM", Nodes: 2, GPUs: 8, Fabric: RoCE, NodeRate: 3200 * Gb, Collective: AllGather, Size: 8 * GiB, Bus: 329 * GB, Source: google},
		{GPU: "GH200", Nodes: 2, GPUs: 1, Fabric: rdma, NodeRate: 800 * Gb, Size: 2 * GiB, Bus: 96 * GB, Source: ncclIssue},
		{GPU: "GH200", Nodes: 2, GPUs: 1, Fabric: rdma, NodeRate: 800 * Gb, Size: 2 * GiB, Bus: 80 * GB, Variant: WithoutGPUDirect, Source: ncclIssue},

		{GPU: "H200 SXM", Nodes: 4, GPUs: 8, Fabric: EFAv3, NodeRate: 3200 * Gb, Size: 4 * GiB, Bus: 365 * GB, Source: book},
		{GPU: "B200", Nodes: 4, GPUs: 8, Fabric: EFAv3, NodeRate: 3200 * Gb, Size: 16 * GiB, Bus: 382 * GB, Source: book},
		{GPU: "H100 SXM", Nodes: 16, GPUs: 8, AnyScale: true, Fabric: InfiniBand, NodeRate: 3200 * Gb, Size: 16 * GiB, Bus: 450 * GB, Variant: WithSHARP, Source: azureBaseline},
		{GPU: "H100 SXM", Nodes: 16, GPUs: 8, AnyScale: true, Fabric: InfiniBand, NodeRate: 3200 * Gb, Size: 16 * GiB, Bus: 400 * GB, Variant: WithSHARP, Floor: true, Source: azureBaseline},
		{GPU: "GB200", Nodes: 18, GPUs: 4, Size: 8 * GiB, Bus: 835 * GB, Source: coreWeave},
		{GPU: "GB200", Nodes: 36, GPUs: 4, Fabric: InfiniBand, NodeRate: 1600 * Gb, Size: 8 * GiB, Bus: 793 * GB, Source: coreWeave},
		{GPU: "GB300", Nodes: 18, GPUs: 4, Size: 16 * GiB, Bus: 937 * GB, Source: azureBaseline},
		{GPU: "GB300", Nodes: 18, GPUs: 4, AnyScale: true, Fabric: InfiniBand, NodeRate: 1600 * Gb, Size: 16 * GiB, Bus: 200 * GB, Variant: WithoutRack, Source: azureBaseline},
	}
	for i := range results {
		results[i].Collective = cmp.Or(results[i].Collective, AllReduce)
	}
	return results
}
