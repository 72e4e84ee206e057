package topology

import (
	"fmt"
	"strings"

	"unstick/probes/facts"
)

// models names NVIDIA's devices where the driver cannot be asked, as in a file.
var models = map[int]string{
	0x1db1: "V100 SXM2 16GB", 0x1db4: "V100 PCIe 16GB", 0x1db5: "V100 SXM2 32GB", 0x1db6: "V100 PCIe 32GB", 0x1db8: "V100 SXM3 32GB",
	0x15f8: "P100 PCIe 16GB", 0x15f9: "P100 SXM2 16GB",
	0x1eb8: "T4", 0x20b0: "A100 SXM4 40GB", 0x20b2: "A100 SXM4 80GB", 0x20b5: "A100 PCIe 80GB", 0x20f1: "A100 PCIe 40GB",
	0x20b7: "A30", 0x20f3: "A800 SXM4 80GB", 0x20f5: "A800 PCIe 80GB", 0x2204: "GeForce RTX 3090", 0x2230: "RTX A6000",
	0x2235: "A40", 0x2236: "A10", 0x2237: "A10G", 0x2322: "H800 PCIe", 0x2324: "H800", 0x2330: "H100 SXM5 80GB", 0x2331: "H100 PCIe",
	0x2684: "GeForce RTX 4090", 0x26b1: "RTX 6000 Ada", 0x26b5: "L40", 0x27b8: "L4",
}

// Model is a GPU's product name, or what there is to go on. It is empty when there is nothing.
func (d *Device) Model() string {
	switch {
	case d.Role != facts.PCIGPU:
		return ""
	case d.GPU.Name != "":
		return strings.TrimPrefix(d.GPU.Name, "NVIDIA ")
	case d.Vendor == facts.PCIVendorNVIDIA && models[d.Device] != "":
		return models[d.Device]
	case d.Vendor != 0:
		return fmt.Sprintf("[%04x:%04x]", d.Vendor, d.Device)
	case d.GPU.Capability.Major > 0:
		return fmt.Sprintf("sm_%d%d", d.GPU.Capability.Major, d.GPU.Capability.Minor)
	}
	return ""
}
