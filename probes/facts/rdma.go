package facts

// RDMA holds what was read about RDMA devices.
type RDMA struct{}
