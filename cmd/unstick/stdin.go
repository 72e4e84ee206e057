package main

import (
	"bufio"
	"io"
	"os"
	"time"

	"github.com/charmbracelet/x/term"

	"unstick/probes/bundle/form"
	"unstick/probes/host"
)

// peekedPipe is standard input, with a first read that may still be under way.
type peekedPipe struct {
	begun chan struct{}
	in    *bufio.Reader
}

func (p *peekedPipe) Read(into []byte) (int, error) {
	<-p.begun
	return p.in.Read(into)
}

// stdin gives standard input from its start, even after peekStdin.
func (a *app) stdin() io.Reader {
	if a.peeked != nil {
		return a.peeked
	}
	return os.Stdin
}

// peekStdin gives the first bytes of standard input. It gives up on a pipe that stays silent.
func (a *app) peekStdin() []byte {
	const patience = 3 * time.Second // for "ssh NODE unstick capture -o -"
	if a.follow || a.peeked != nil || term.IsTerminal(os.Stdin.Fd()) {
		return nil
	}
	if at, err := os.Stdin.Seek(0, io.SeekCurrent); err == nil {
		head := make([]byte, form.HeadSize)
		n, _ := os.Stdin.ReadAt(head, at)
		return head[:n]
	}
	host.WidenPipe(os.Stdin)
	pipe := &peekedPipe{make(chan struct{}), bufio.NewReaderSize(os.Stdin, form.HeadSize)}
	a.peeked = pipe
	go func() {
		defer close(pipe.begun)
		_, _ = pipe.in.Peek(form.Telling) // the next read meets the error again
	}()
	select {
	case <-pipe.begun:
		head, _ := pipe.in.Peek(pipe.in.Buffered())
		return head
	case <-time.After(patience):
		return nil
	}
}
