package facts

// GDS is the software that GPUDirect Storage needs, as the job sees it.
type GDS struct{}
