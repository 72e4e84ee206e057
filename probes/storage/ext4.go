package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// readJournal leaves Journal nil if ext4's own list of options is out of sight.
func (r *reader) readJournal(d *facts.Directory, mount *host.Mount) {
	if mount.Type != "ext4" || d.Device == "" {
		return
	}
	options := strings.Fields(host.PlainText(r.Path("proc/fs/ext4", d.Device, "options")))
	if len(options) == 0 {
		return
	}
	d.Journal = &facts.Journal{Mode: facts.Clean(facts.Mount{Options: options}.Option("data"))}
	if !r.live || d.Reach == facts.TimedOut || d.Journal.Mode == "" {
		return
	}
	device := r.Path("dev", d.Device)
	super, err := host.Within(sideLimit, func() (superblock, error) { return readSuperblock(device, mount.Device) })
	if err != nil {
		return
	}
	d.Journal.Default = [...]string{"none", "journal", "ordered", "writeback"}[super.DefaultOptions>>5&3]
	// ext4 marks its journal as in use for as long as it may write, and takes the mark away to freeze.
	if !slices.Contains(options, "ro") && !d.Mount.Has("emergency_ro") {
		d.Freeze.Known, d.Freeze.Frozen = true, super.Incompatible&needsRecovery == 0
	}
}

const (
	superblockAt  = 1024
	ext4Magic     = 0xef53
	needsRecovery = 0x4
)

// superblock is the start of struct ext4_super_block.
type superblock struct {
	_              [0x38]byte
	Magic          uint16
	_              [0x60 - 0x3a]byte
	Incompatible   uint32
	_              [0x100 - 0x64]byte
	DefaultOptions uint32
}

// readSuperblock needs root. The block is in memory while the file system is mounted.
func readSuperblock(device, number string) (super superblock, err error) {
	var node unix.Stat_t
	err = unix.Stat(device, &node)
	id := uint64(node.Rdev) //nolint:unconvert // macOS has 32 bits
	if err != nil || node.Mode&unix.S_IFMT != unix.S_IFBLK || fmt.Sprint(unix.Major(id), ":", unix.Minor(id)) != number {
		return super, errors.New("not the mounted device") // a container's /dev may hold anything
	}
	file, err := os.OpenFile(device, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return super, err
	}
	defer file.Close()
	if err = binary.Read(io.NewSectionReader(file, superblockAt, superblockAt), binary.LittleEndian, &super); err == nil && super.Magic != ext4Magic {
		err = errors.New("not ext4")
	}
	return super, err
}
