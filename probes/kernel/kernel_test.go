package kernel

import (
	"fmt"
	"testing"
	"time"

	"unstick/probes/facts"
)

const testBus = "0000:3b:00.0"

var messages = map[string]facts.GPUMessage{
	"NVRM: Xid (PCI:0000:3B:00): 79, pid=1, GPU has fallen off the bus.":  {Kind: facts.Xid, Bus: testBus, Code: 79},
	"NVRM: Xid (0000:3b:00): 48, An uncorrectable error":                  {Kind: facts.Xid, Bus: testBus, Code: 48},
	"NVRM: Xid (PCI:0000:3b:00 GPU-I:05): 94, Contained":                  {Kind: facts.Xid, Bus: testBus, Code: 94},
	"NVRM: Xid (PCI:0000:3b:00): 145, RLW Nonfatal XC0":                   {Kind: facts.Xid, Bus: testBus, Code: 145, Severity: "Nonfatal"},
	"NVRM: Xid (PCI:0000:3b:00): 154, from 0x0 (None) to 0x2 (Reboot)":    {Kind: facts.Xid, Bus: testBus, Code: 154, Action: facts.RecoveryReboot},
	"nvidia-nvswitch0: SXid (PCI:0000:3b:00.0): 12028, Non-fatal, Link 3": {Kind: facts.SXid, Bus: testBus, Code: 12028, Severity: "Non-fatal"},
	"nvidia-nvswitch0: SXid (PCI:0000:3b:00.0): 19040, Correctable, Link": {Kind: facts.SXid, Bus: testBus, Code: 19040, Severity: "Correctable"},
	"NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x40:1860)":      {Kind: facts.InitFailed, Bus: testBus},

	`NVRM: The NVIDIA GPU 0000:3b:00.0\x0aNVRM: (PCI ID: 10de:2330) installed in this system has\x0aNVRM: fallen off the bus`: {Kind: facts.OffTheBus, Bus: testBus},
}

func TestEachFormOfMessage(t *testing.T) {
	for text, want := range messages {
		log := ring{facts.Kernel{Booted: time.Unix(100, 0)}}
		log.add("4,7,2000000,-,caller=T9;" + text + "\n")
		if len(log.Events) != 1 || log.Events[0].GPUMessage != want || log.Events[0].Last.Unix() != 102 {
			t.Errorf("%s: %+v", text, log.Events)
		}
	}
}

func TestWhatIsKept(t *testing.T) {
	var log ring
	log.add("4,1,1,-;NVRM: Xid (PCI:0000:01:00): 119, before the driver was loaded again")
	log.add("4,2,2,-;NVRM: loading NVIDIA UNIX x86_64 Kernel Module  575.57.08")
	log.add("4,3,3,-;NVRM: Xid (PCI:0000:02:00): 48, then a flood")
	for i := range 2 * maxEvents {
		log.add(fmt.Sprintf("4,4,4,-;NVRM: Xid (PCI:0000:02:00): 13, pid=%d", i))
	}
	log.add("12,5,5,-;NVRM: Xid (PCI:0000:03:00): 79, written by a process")
	log.add(" DEVICE=+pci:0000:03:00.0")
	if e := log.Events; len(e) != 2 || e[0].Code != 48 || e[1].Count != 2*maxEvents || log.Records != 2*maxEvents+4 {
		t.Errorf("%+v", log.Kernel)
	}
}

func FuzzRecord(f *testing.F) {
	for text := range messages {
		f.Add("4,7,2000000,-;" + text)
	}
	f.Fuzz(func(t *testing.T, record string) {
		var log ring
		log.add(record)
		for _, e := range log.Events {
			if e.Text != facts.Printable(e.Text) || e.Bus != facts.GPUBusID(e.Bus) || e.Last.Before(log.Booted) {
				t.Errorf("%+v", e)
			}
		}
	})
}

func TestLinkChanges(t *testing.T) {
	log := ring{facts.Kernel{Booted: time.Unix(0, 0)}}
	for second, text := range []string{
		"mlx5_core 0000:3b:00.0 eth2: Link down", "mlx5_core 0000:3b:00.0 eth2: Link down", "mlx5_core 0000:3b:00.0 eth2: Link up",
		"ata3: SATA link down (SStatus 0 SControl 300)", "pcieport 0000:00:01.0: pciehp: Slot(1): Link Down", "ice 0000:4b:00.0 eno1: NIC Link is Up 25 Gbps",
		"igb 0000:01:00.0 eno2: igb: eno2 NIC Link is Down", "mlx5_core 0000:3b:00.0 eth2: Link down",
		"infiniband mlx5_4: Port: 1 Link DOWN", "infiniband mlx5_4: Port: 1 Link ACTIVE", "mlx5_core 10000:01:00.0 eth9: Link down",
	} {
		log.add(fmt.Sprintf("6,1,%d,-;%s", second*1e6, text))
	}
	var got []string
	for _, link := range log.Links {
		got = append(got, fmt.Sprint(link.Device, " ", len(link.Downs), link.Downs[len(link.Downs)-1].Unix(), link.Back))
	}
	if fmt.Sprint(got) != "[eno2 1 6 false eth2 2 7 false mlx5_4:1 1 8 true eth9 1 10 false]" {
		t.Errorf("%q", got)
	}
}

func TestAKillForMemoryIsKept(t *testing.T) {
	var log ring
	log.add("3,1,2000000,-;Memory cgroup out of memory: Killed process 812 (pt_main_thread) total-vm:900kB")
	log.add("12,2,3000000,-;Out of memory: Killed process 9 (forged)")
	if kills := log.OOMKills; len(kills) != 1 || kills[0].PID != 812 || kills[0].Name != "pt_main_thread" {
		t.Errorf("%+v", kills)
	}
}
