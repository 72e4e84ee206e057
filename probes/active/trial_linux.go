package active

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"unstick/probes/facts"
)

const (
	mib       = 1 << 20
	blockSize = 4 * mib
	// flushEvery bounds the dirty pages, and how long one fsync can keep a slow disk silent.
	flushEvery = 32 * mib
	// The file takes at most one part in freeParts of the free space.
	freeParts = 10
	// A file system is nearly full with less than both of these free: what is left is the job's.
	lastBytes, lastShare = 1 << 30, 0.02
	// cautiousSize is the default where the file takes memory, or the free space is not known.
	cautiousSize = 32 * mib
	// The unaligned pass is placed as torch.save places a tensor. It overwrites, which some file systems need room for.
	unalignedAt, unalignedBlock, unalignedMost = 64, mib/2 + 100, 16 * mib
)

var (
	errTooLarge   = errors.New("the test takes at most a tenth of the free space")
	errNearlyFull = errors.New("too little to test without taking a job's last space")
	errDiffers    = errors.New("is not what was written")
)

// trial is the child's side of a storage test.
type trial struct {
	facts.Trial
	out           *json.Encoder
	file          *os.File
	pattern, back []byte // page-aligned, as direct I/O needs
}

// ServeStorage does a storage test's I/O, and writes its state before each call that may block.
func ServeStorage(in io.Reader, out io.Writer) error {
	var test StorageTest
	if err := json.NewDecoder(in).Decode(&test); err != nil {
		return err
	}
	buffers, err := unix.Mmap(-1, 0, 2*blockSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return err
	}
	t := trial{Trial: test.start(), out: json.NewEncoder(out), pattern: buffers[:blockSize], back: buffers[blockSize:]}
	_, _ = rand.Read(t.pattern) // so that compression does not flatter the rates
	if err := t.run(string(test.Directory), test.Size); err != nil {
		t.Failure = t.classify(err)
		t.file.Close()
	}
	t.Finished = true
	t.say(t.Doing, t.Share)
	// The tools use the file next. The parent ends this process, and with it the file.
	time.Sleep(test.Limit)
	t.file.Close()
	return nil
}

func (t *trial) say(doing string, share float64) {
	t.Doing, t.Share = doing, share
	_ = t.out.Encode(t.Trial) // without a parent, SIGPIPE ends this process
}

func (t *trial) run(dir string, asked int64) error {
	t.say(lookingUp, 0)
	var space unix.Statfs_t
	// The slash makes anything but a directory an error.
	if err := unix.Statfs(dir+"/", &space); err != nil {
		return err
	}
	if err := t.chooseSize(space, asked); err != nil {
		return err
	}
	if err := t.create(dir); err != nil {
		return err
	}
	for _, mode := range facts.IOModes {
		pass, err := t.pass(mode)
		pass.Refused = mode != facts.Buffered && errors.Is(err, unix.EINVAL)
		if err != nil && !pass.Refused {
			return err
		}
		t.Passes = append(t.Passes, pass)
		if pass.Refused {
			break
		}
	}
	return nil
}

// room gives the bytes that are free without root's reserve.
func room(space unix.Statfs_t) (free int64, err error) {
	if space.Blocks == 0 {
		return facts.Unknown, nil
	}
	free = int64(min(float64(space.Bavail)*float64(space.Frsize), 1<<62))
	if free < freeParts*mib || free < lastBytes && float64(space.Bavail) < lastShare*float64(space.Blocks) {
		err = fmt.Errorf("%d MiB are free, which is %w", free/mib, errNearlyFull)
	}
	return free, err
}

func (t *trial) chooseSize(space unix.Statfs_t, asked int64) (err error) {
	if t.Free, err = room(space); err != nil {
		return err
	}
	size, most := int64(DefaultFileSize), max(asked, cautiousSize)
	t.InMemory = uint32(space.Type) == unix.TMPFS_MAGIC || uint32(space.Type) == unix.RAMFS_MAGIC
	if t.InMemory {
		size = cautiousSize
	}
	if t.Free != facts.Unknown {
		most = t.Free / freeParts / mib * mib
	}
	if asked > most {
		return fmt.Errorf("%w, so use --size %dM or less", errTooLarge, most/mib)
	}
	t.Size = cmp.Or(asked, min(size, most))
	return nil
}

// create makes a file without a name, which the kernel removes however the test ends.
func (t *trial) create(dir string) (err error) {
	const doing = "creating the file"
	t.say(doing, 0)
	t.file, err = os.OpenFile(dir, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600)
	// NFS and most FUSE file systems cannot, so there it loses its name at once.
	if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.EISDIR) {
		name := ".unstick-test-" + rand.Text()
		t.Named = facts.Path(filepath.Join(string(t.Directory), name))
		t.say(doing, 0)
		if t.file, err = os.OpenFile(dir+"/"+name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			if err := os.Remove(t.file.Name()); err != nil {
				return err
			}
		}
		t.Named = ""
	}
	if err == nil {
		t.File = facts.Path(fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), t.file.Fd()))
	}
	return err
}

func (t *trial) pass(mode facts.IOMode) (pass facts.Pass, err error) {
	pass.Mode = mode
	file, from, length, block := t.file, int64(0), t.Size, int64(blockSize)
	t.say(fmt.Sprintf("writing with %s I/O", mode), 0)
	if mode != facts.Buffered {
		if file, err = os.OpenFile(fmt.Sprint("/proc/self/fd/", t.file.Fd()), os.O_RDWR|unix.O_DIRECT, 0); err != nil {
			return pass, err
		}
		defer file.Close()
	}
	if mode == facts.UnalignedDirect {
		from, length, block = unalignedAt, min(t.Size/2, unalignedMost)+1, unalignedBlock
	} else if err := file.Truncate(0); err != nil { // a checkpoint is written to new blocks too
		return pass, err
	}
	// sweep gives the rate of the calls alone, without the making of the pattern.
	sweep := func(verb string, transfer func(want []byte, at int64) error) (float64, error) {
		var spent time.Duration
		for done := int64(0); done < length; done += block {
			t.say(fmt.Sprintf("%s with %s I/O", verb, mode), float64(done)/float64(length))
			want := t.stamp(from+done, min(block, length-done))
			began := time.Now()
			if err := transfer(want, from+done); err != nil {
				return 0, err
			}
			spent += time.Since(began)
		}
		return float64(length) / max(spent, 1).Seconds(), nil
	}
	pass.Write, err = sweep("writing", func(want []byte, at int64) error {
		end := at + int64(len(want))
		if _, err := file.WriteAt(want, at); err != nil || end%flushEvery != 0 && end != from+length {
			return err
		}
		return flush(file)
	})
	if err == nil {
		pass.Read, err = sweep("reading", func(want []byte, at int64) error { return t.readBack(file, want, at) })
	}
	return pass, err
}

// stamp makes each sector unlike any other of any pass, so that one that is stale or misplaced shows.
func (t *trial) stamp(at, length int64) []byte {
	const sector = 512
	for i := int64(0); i < length; i += sector {
		binary.LittleEndian.PutUint64(t.pattern[i:], uint64(at+i)<<2|uint64(len(t.Passes)))
	}
	return t.pattern[:length]
}

// flush puts the data on the drive and out of the cache, and gives way to anyone who is filling the disk meanwhile.
func flush(file *os.File) error {
	if err := file.Sync(); err != nil {
		return err
	}
	_ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) // without it, the read is only faster
	var space unix.Statfs_t
	if err := unix.Fstatfs(int(file.Fd()), &space); err != nil {
		return err
	}
	_, err := room(space)
	return err
}

func (t *trial) readBack(file io.ReaderAt, want []byte, at int64) error {
	n, err := file.ReadAt(t.back[:len(want)], at)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if bytes.Equal(t.back[:n], want) {
		return nil
	}
	same := 0
	for same < n && t.back[same] == want[same] {
		same++
	}
	return fmt.Errorf("byte %d of the file %w", at+int64(same), errDiffers)
}

func (t *trial) classify(err error) facts.Failure {
	// The file has no name worth showing.
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err
	}
	is := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	kind := facts.Unforeseen
	switch {
	case is(errTooLarge), t.Doing == lookingUp && is(unix.ENOENT, unix.ENOTDIR, unix.ELOOP, unix.ENAMETOOLONG):
		kind = facts.BadRequest
	case is(errNearlyFull, unix.ENOSPC, unix.EDQUOT):
		kind = facts.NoRoom
	case is(unix.EACCES, unix.EPERM):
		kind = facts.Forbidden
	case is(unix.EROFS):
		kind = facts.ReadOnly
	case is(errDiffers, unix.EIO, unix.EUCLEAN, unix.EBADMSG):
		kind = facts.DataLost
	}
	return facts.Failure{Kind: kind, Text: err.Error()}
}

// scratchLog gives a file in memory for cuFile's log, so that none is left on any disk.
func scratchLog() (*os.File, error) {
	fd, err := unix.MemfdCreate("cufile.log", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "cufile.log"), nil
}
