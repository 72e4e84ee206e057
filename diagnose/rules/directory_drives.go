package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	gdsDeviceUnsupported = "gds.device-unsupported"
	gdsBlockIntegrity    = "gds.block-integrity"
)

var (
	driveKinds = map[facts.Transport]string{
		facts.LocalNVMe: "local NVMe", facts.NVMeOverRDMA: "NVMe over RDMA", facts.NVMeOverTCP: "NVMe over TCP",
		facts.NVMeOverFC: "NVMe over Fibre Channel", facts.SCSI: "SCSI",
	}
	// softDisks start the names of disks that no DMA reaches. Any other may have a vendor's driver for GDS.
	softDisks = []string{"vd", "xvd", "nbd", "rbd", "drbd", "ram", "zram", "pmem", "bcache", "zd", "ublk", "mmcblk"}
)

// onDrives runs a rule about the block devices below the directory.
func (c *Case) onDrives(rule func(*facts.Directory) Outcome) Outcome {
	return c.onDirectory(func(d *facts.Directory) Outcome {
		switch {
		case len(d.Drives)+len(d.Layers) > 0:
			return rule(d)
		case d.Mount.Type == "ext4" || d.Mount.Type == "xfs":
			return unknown("Its device is not in /sys/dev/block")
		}
		return skipped(d.Mount.Type + " shows no drive")
	})
}

func gdsDrives(c *Case) Outcome { return c.onDrives(c.judgeDrives) }

func (c *Case) judgeDrives(d *facts.Directory) Outcome {
	findings := c.drivesWithMetadata(d)
	if finding := c.unsupportedDevice(d); finding != nil {
		findings = append([]verdict.Finding{*finding}, findings...)
	}
	strange := filter(d.Drives, func(drive facts.Drive) bool { return cmp.Or(drive.Transport, d.Transport) == "" })
	switch {
	case len(findings) > 0:
		return found(findings...)
	case len(d.Drives) == 0:
		return unknown("The members of " + d.Layers[len(d.Layers)-1].Name + " are not in sight")
	case len(strange) > 0:
		return unknown(strange[0].Name + " is of no kind that is known here")
	case d.Transport == facts.SCSI:
		return pass(nameDrives(d.Drives)+" is SCSI, so its driver decides", gdsBlockIntegrity).showing(stackEvidence(d))
	}
	what := nameDrives(d.Drives) + ", " + driveKinds[d.Transport]
	if d.RAID != "" {
		what = fmt.Sprintf("RAID 0 of %d, %s", len(d.Drives), driveKinds[d.Transport])
	}
	return pass(what+", no metadata", gdsDeviceUnsupported, gdsBlockIntegrity).showing(stackEvidence(d))
}

func nameDrives(drives []facts.Drive) string {
	var names []string
	for _, drive := range drives {
		names = append(names, drive.Name)
	}
	return nameFew(names)
}

func stackEvidence(d *facts.Directory) verdict.Evidence {
	var parts []string
	for _, layer := range d.Layers {
		if layer.Kind != facts.Partition || len(parts) == 0 {
			parts = append(parts, fmt.Sprintf("%s (%s)", layer.Name, cmp.Or(layer.Level, string(layer.Kind))))
		}
	}
	if len(d.Drives) > 0 {
		parts = append(parts, fmt.Sprintf("%s (%s)", nameDrives(d.Drives), cmp.Or(driveKinds[d.Transport], "disk")))
	}
	return reading("/sys/block", "%s", strings.Join(parts, " on "))
}

// unsupportedDevice names the topmost that cuFile refuses.
func (c *Case) unsupportedDevice(d *facts.Directory) *verdict.Finding {
	refuse := func(confidence verdict.Confidence, what string, values map[string]string) *verdict.Finding {
		return new(c.aboutDirectory(gdsDeviceUnsupported, confidence, fmt.Sprintf("%s is on %s.", d.Path, what), values, stackEvidence(d), mountEvidence(d)))
	}
	values := map[string]string{}
	if d.Transport == facts.LocalNVMe && d.Mount.OnHost != "/" && d.Mount.Point != "/" {
		values["rebuild"] = nameDrives(d.Drives)
	}
	for _, layer := range d.Layers {
		switch {
		case layer.Kind == facts.Partition, layer.Level == "raid0":
		case layer.Kind == facts.RAIDArray:
			return refuse(verdict.Confirmed, fmt.Sprintf("%s, a %s array, and cuFile goes direct only on RAID 0", layer.Name, layer.Level), values)
		default:
			return refuse(verdict.Confirmed, fmt.Sprintf("the %s device %s, through which cuFile cannot go direct", layer.Kind, layer.Name), values)
		}
	}
	for _, drive := range d.Drives {
		switch {
		case drive.Transport == facts.NVMeOverTCP, drive.Transport == facts.NVMeOverFC:
			return refuse(sureIf(drive.Transport == facts.NVMeOverTCP), fmt.Sprintf("%s, which is %s. Over a fabric, cuFile goes direct only with RDMA",
				drive.Name, driveKinds[drive.Transport]), map[string]string{"nvme_tcp": "yes"})
		case slices.ContainsFunc(softDisks, func(prefix string) bool { return strings.HasPrefix(drive.Name, prefix) }):
			return refuse(verdict.Confirmed, drive.Name+", which is not an NVMe drive, so cuFile cannot go direct", nil)
		}
	}
	return nil
}

// drivesWithMetadata goes by the format, since device_is_integrity_capable misleads in both directions.
func (c *Case) drivesWithMetadata(d *facts.Directory) []verdict.Finding {
	nvme := filter(d.Drives, func(drive facts.Drive) bool { return strings.HasPrefix(drive.Name, "nvme") })
	drives := filter(nvme, func(drive facts.Drive) bool { return drive.Integrity != "" && drive.Integrity != "none" })
	confidence := verdict.Confirmed
	if len(drives) == 0 { // the drive may add and strip metadata by itself
		confidence, drives = verdict.Possible, filter(nvme, func(drive facts.Drive) bool { return drive.Metadata > 0 })
	}
	if len(drives) == 0 {
		return nil
	}
	what := "integrity protection (" + drives[0].Integrity + "), which cuFile refuses"
	if drives[0].Integrity == "nop" || confidence == verdict.Possible {
		what = "metadata beside each block, and direct writes need a format without any"
	}
	values := map[string]string{}
	if d.Transport == facts.LocalNVMe { // another machine's drive is not for this one to format
		values["drive"] = "/dev/" + drives[0].Name
	}
	return []verdict.Finding{c.aboutDirectory(gdsBlockIntegrity, confidence,
		fmt.Sprintf("%s, below %s, %s formatted with %s.", nameDrives(drives), d.Path, verb(len(drives), "is", "are"), what), values,
		evidenceFor(drives, verdict.MaxEvidence, func(drive facts.Drive) verdict.Evidence {
			if confidence == verdict.Possible {
				return reading("/sys/block/"+drive.Name+"/metadata_bytes", "%d", drive.Metadata)
			}
			return reading("/sys/block/"+drive.Name+"/integrity/format", "%s", drive.Integrity)
		})...)}
}
