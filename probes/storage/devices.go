package storage

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// readDevices follows a mount's device down to its drives. Major 0 has none.
func (r *reader) readDevices(d *facts.Directory, number string) {
	top, err := filepath.EvalSymlinks(r.Path("sys/dev/block", number))
	if err != nil || strings.HasPrefix(number, "0:") {
		return
	}
	d.Device = facts.Clean(path.Base(top))
	seen := map[string]bool{}
	for queue := []string{top}; len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		if seen[dir] {
			continue
		}
		seen[dir] = true
		layer, below := layerAt(dir)
		if layer.Kind == "" {
			d.Drives = append(d.Drives, driveAt(dir))
			continue
		}
		d.Layers, queue = append(d.Layers, layer), append(queue, below...)
		if layer.Level != "" && (d.RAID == "" || d.RAID == "raid0") {
			d.RAID = layer.Level
		}
	}
	for i, drive := range d.Drives { // of a mixture, the one that is not a local NVMe drive decides
		if i == 0 || d.Transport == facts.LocalNVMe {
			d.Transport = drive.Transport
		}
	}
	r.readTemperatures(d.Drives)
}

var mapperKinds = map[string]facts.LayerKind{"LVM": facts.LVMVolume, "CRYPT": facts.Encryption, "mpath": facts.DMMultipath}

// layerAt gives no kind for a drive.
func layerAt(dir string) (layer facts.Layer, below []string) {
	layer.Name = facts.Clean(path.Base(dir))
	switch level := host.PlainText(dir + "/md/level"); {
	case host.PlainText(dir+"/partition") != "":
		layer.Kind = facts.Partition
		return layer, []string{path.Dir(dir)}
	case level != "":
		layer.Kind, layer.Level = facts.RAIDArray, facts.Clean(level)
	case host.PlainText(dir+"/dm/name") != "":
		maker, _, _ := strings.Cut(host.PlainText(dir+"/dm/uuid"), "-")
		layer.Kind, layer.Suspended = cmp.Or(mapperKinds[maker], facts.DeviceMapper), host.PlainText(dir+"/dm/suspended") == "1"
	case strings.HasPrefix(layer.Name, "loop"):
		layer.Kind = facts.LoopDevice
	}
	return layer, linksIn(dir + "/slaves")
}

func linksIn(dir string) (targets []string) {
	names, _ := host.Names(dir)
	slices.Sort(names)
	for _, name := range names {
		if target, err := filepath.EvalSymlinks(path.Join(dir, name)); err == nil {
			targets = append(targets, target)
		}
	}
	return targets
}

var nvmeTransports = map[string]facts.Transport{"pcie": facts.LocalNVMe, "rdma": facts.NVMeOverRDMA, "tcp": facts.NVMeOverTCP, "fc": facts.NVMeOverFC}

func driveAt(dir string) facts.Drive {
	drive := facts.Drive{Name: facts.Clean(path.Base(dir)), Integrity: facts.Clean(host.PlainText(dir + "/integrity/format"))}
	drive.Metadata, _ = strconv.Atoi(host.PlainText(dir + "/metadata_bytes"))
	device, _ := filepath.EvalSymlinks(dir + "/device")
	switch {
	case device == "":
	case strings.HasPrefix(drive.Name, "sd"):
		drive.Transport, drive.Controllers = facts.SCSI, []facts.Controller{controllerAt(device)}
	case strings.HasPrefix(drive.Name, "nvme"):
		// Under native multipath the device is a subsystem, which links to its controllers.
		ways := []string{device}
		if host.PlainText(device+"/transport") == "" {
			ways = linksIn(device)
		}
		for _, way := range ways {
			transport := host.PlainText(way + "/transport")
			if transport == "" {
				continue
			}
			if drive.Transport != facts.NVMeOverTCP {
				drive.Transport = nvmeTransports[transport]
			}
			if transport == "pcie" {
				drive.BusID = cmp.Or(drive.BusID, facts.Clean(host.PlainText(way+"/address")))
			}
			drive.Controllers = append(drive.Controllers, controllerAt(way))
		}
	}
	return drive
}

func controllerAt(dir string) facts.Controller {
	return facts.Controller{Name: facts.Clean(path.Base(dir)), State: facts.Clean(host.PlainText(dir + "/state"))}
}

// readTemperatures asks the drives side by side. The kernel sends each a command, which a sick one holds for a minute.
func (r *reader) readTemperatures(drives []facts.Drive) {
	var reading sync.WaitGroup
	for _, drive := range drives {
		for i, controller := range drive.Controllers {
			if drive.Transport == facts.SCSI || !controller.Live() {
				continue
			}
			reading.Go(func() {
				dir := r.Path("sys/class/nvme", controller.Name)
				if read, err := host.Within(sideLimit, func() (facts.Controller, error) { return withTemperature(controller, dir), nil }); err == nil {
					drive.Controllers[i] = read
				}
			})
		}
	}
	reading.Wait()
}

func withTemperature(controller facts.Controller, dir string) facts.Controller {
	for _, parent := range []string{dir, dir + "/device/hwmon"} { // the second before Linux 5.10
		names, _ := host.Names(parent)
		if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "hwmon") }); i >= 0 {
			controller.Temperature, controller.Warning = celsius(parent, names[i], "temp1_input"), celsius(parent, names[i], "temp1_max")
			break
		}
	}
	return controller
}

// celsius gives 0 for what drives report in place of a value: 0 or 65535 kelvin.
func celsius(parts ...string) int {
	thousandths, _ := strconv.Atoi(host.PlainText(path.Join(parts...)))
	if degrees := (thousandths + 500) / 1000; degrees > 0 && degrees < 200 {
		return degrees
	}
	return 0
}
