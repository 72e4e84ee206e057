package logs

import (
	"errors"
	"io"
	"os"

	"unstick/probes/checkpoint"
	"unstick/probes/facts"
)

// checkpointSink is a sink that wants checkpoints too.
type checkpointSink interface {
	checkpoint(facts.LogFile, facts.Checkpoint) error
	alive()
}

// checkpoint hands over a torch.save file in place of its members. It gives checkpoint.ErrOtherZip if it is none.
func (w walker) checkpoint(file facts.LogFile, source io.Reader) error {
	if w.checkpoints == nil {
		return nil
	}
	opened, size := plainFile(source)
	if opened == nil {
		return w.fail(file, checkpoint.ErrStreamed)
	}
	found, err := checkpoint.Read(opened, size, w.checkpoints.alive)
	switch {
	case errors.Is(err, checkpoint.ErrOtherZip):
		return err
	case err != nil:
		return w.fail(file, err)
	}
	file.Bytes, file.State = size, facts.OK
	return w.checkpoints.checkpoint(file, found)
}

// plainFile gives nil for a source that cannot be read out of order.
func plainFile(source io.Reader) (*os.File, int64) {
	if file, ok := source.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, info.Size()
		}
	}
	return nil, 0
}

// skip reads past what is left of a tar's member, which for a checkpoint can take longer than a stall.
func (w walker) skip(member io.Reader) {
	for w.checkpoints != nil {
		if _, err := io.CopyN(io.Discard, member, maxLine); err != nil {
			return
		}
		w.checkpoints.alive()
	}
}

func (f *feed) checkpoint(file facts.LogFile, found facts.Checkpoint) error {
	c, err := f.take()
	if err != nil {
		return err
	}
	c.data, c.file, c.first, c.checkpoint = nil, file, true, &found
	f.send(c)
	return nil
}

func (g *gatherer) keepCheckpoint(c *chunk, file int) {
	if c.checkpoint != nil {
		c.checkpoint.File = file
		g.logs.Checkpoints, c.checkpoint = append(g.logs.Checkpoints, *c.checkpoint), nil
	}
}
