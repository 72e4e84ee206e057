package rules

import (
	"fmt"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

func driveHealth(c *Case) Outcome { return c.onDrives(c.judgeHealth) }

func (c *Case) judgeHealth(d *facts.Directory) Outcome {
	if finding := c.stoppedDevice(d); finding != nil {
		return found(*finding)
	}
	var findings []verdict.Finding
	var warmest facts.Controller
	var all []facts.Controller
	for _, drive := range d.Drives {
		for _, controller := range filter(drive.Controllers, func(c facts.Controller) bool { return c.State != "" }) {
			all = append(all, controller)
			if controller.Temperature > warmest.Temperature {
				warmest = controller
			}
			if controller.Warning > 0 && controller.Temperature >= controller.Warning {
				findings = append(findings, c.aboutDirectory(storageSlow, verdict.Likely,
					fmt.Sprintf("%s, below %s, is at %d °C. It warns from %d °C, and slows itself down to cool.", drive.Name,
						d.Path, controller.Temperature, controller.Warning),
					map[string]string{"hot_drive": "/dev/" + controller.Name},
					reading("/sys/class/nvme/"+controller.Name+"/hwmon*", "temp1_input is %d °C, temp1_max %d °C", controller.Temperature, controller.Warning)))
			}
		}
	}
	switch down := filter(all, isDown); {
	case len(findings) > 0:
		return found(findings...)
	case len(all) == 0:
		return skipped("no drive reports its state")
	case len(down) > 0:
		return Outcome{Status: verdict.Suspect, Detail: fmt.Sprintf("%s is %s; another path is live", down[0].Name, down[0].State)}.showing(stateEvidence(down[0]))
	case warmest.Temperature == 0:
		return pass("Live; no temperature is given")
	}
	return pass(fmt.Sprintf("Live, and at most %d °C", warmest.Temperature), storageSlow)
}

func isDown(controller facts.Controller) bool { return controller.State != "" && !controller.Live() }

func stateEvidence(controller facts.Controller) verdict.Evidence {
	return reading("the state of "+controller.Name+" in /sys", "%s", controller.State)
}

// stoppedDevice finds what holds every write: a suspended layer, or a drive with no way left to it.
func (c *Case) stoppedDevice(d *facts.Directory) *verdict.Finding {
	if i := slices.IndexFunc(d.Layers, func(layer facts.Layer) bool { return layer.Suspended }); i >= 0 {
		name := d.Layers[i].Name
		return new(c.aboutDirectory(storageHung, verdict.Confirmed, fmt.Sprintf("%s, below %s, is suspended, and holds all I/O.", name, d.Path),
			map[string]string{"suspended": "/dev/" + name}, reading("/sys/block/"+name+"/dm/suspended", "1")))
	}
	lost := filter(d.Drives, func(drive facts.Drive) bool {
		return len(drive.Controllers) > 0 && len(filter(drive.Controllers, isDown)) == len(drive.Controllers)
	})
	if len(lost) == 0 {
		return nil
	}
	controller, what := lost[0].Controllers[0], "has stopped"
	if lost[0].Transport != facts.LocalNVMe && lost[0].Transport != facts.SCSI {
		what = "has lost its connection"
	}
	// A reset takes seconds, and a mirror or dm-multipath can do without one member.
	confidence := sureIf(controller.State != "resetting")
	spare := d.RAID != "" && d.RAID != "raid0" || slices.ContainsFunc(d.Layers, func(layer facts.Layer) bool { return layer.Kind == facts.DMMultipath })
	if spare && len(lost) < len(d.Drives) && d.Reach != facts.TimedOut {
		confidence = verdict.Possible
	}
	return new(c.aboutDirectory(storageHung, confidence, fmt.Sprintf("%s, below %s, %s: its state is %q.", lost[0].Name, d.Path, what, controller.State),
		map[string]string{"controller": controller.Name}, evidenceFor(lost[0].Controllers, 4, stateEvidence)...))
}
