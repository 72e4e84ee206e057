package pcie

import (
	"encoding/binary"
	"errors"
	"io"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	// The extended capabilities are a linked list in this part of the configuration space.
	extendedStart = 0x100
	extendedEnd   = 0x1000

	capabilityACS = 0x000d
	capabilityATS = 0x000f
	atsEnable     = 0x8000

	// noAnswer is what a read gives when the device has left the bus.
	noAnswer = 0xffffffff
)

var errBrokenList = errors.New("the list of capabilities is broken")

func readConfig(path string) (*facts.ACS, *facts.ATS, facts.State) {
	file, err := host.OpenRegular(path)
	if err != nil {
		return nil, nil, facts.StateOf(err)
	}
	defer file.Close()
	switch info, err := file.Stat(); {
	case err != nil:
		return nil, nil, facts.Failed
	case info.Size() == extendedStart: // conventional PCI
		return nil, nil, facts.OK
	case info.Size() < extendedEnd: // a capture that was made without root
		return nil, nil, facts.Absent
	}
	acs, ats, err := findCapabilities(file)
	if errors.Is(err, io.EOF) {
		// Without CAP_SYS_ADMIN the file keeps its size, but ends after 64 bytes.
		return nil, nil, facts.Denied
	}
	return acs, ats, facts.StateOf(err)
}

// findCapabilities reads only the words that it needs: each read goes to the device, and some registers act on one.
func findCapabilities(config io.ReaderAt) (acs *facts.ACS, ats *facts.ATS, err error) {
	visited := map[int64]bool{}
	for at := int64(extendedStart); at != 0; {
		if at < extendedStart || visited[at] {
			return nil, nil, errBrokenList
		}
		visited[at] = true
		header, err := readWord(config, at)
		if err != nil {
			return nil, nil, err
		}
		if id := uint16(header); id == capabilityACS || id == capabilityATS {
			registers, err := readWord(config, at+4)
			if err != nil {
				return nil, nil, err
			}
			if control := uint16(registers >> 16); id == capabilityACS {
				acs = &facts.ACS{Supported: uint16(registers), Control: control}
			} else {
				ats = &facts.ATS{Enabled: control&atsEnable != 0}
			}
		}
		at = int64(header >> 20 &^ 3)
	}
	return acs, ats, nil
}

func readWord(config io.ReaderAt, at int64) (uint32, error) {
	var bytes [4]byte
	if at >= extendedEnd {
		return 0, errBrokenList
	}
	if _, err := config.ReadAt(bytes[:], at); err != nil {
		return 0, err
	}
	if word := binary.LittleEndian.Uint32(bytes[:]); word != noAnswer {
		return word, nil
	}
	return 0, errBrokenList
}
