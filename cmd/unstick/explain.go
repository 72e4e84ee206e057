package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"unstick/diagnose/explain"
	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
)

const explainable = `TEXT can be:
  a line of a log    'NCCL WARN Connection closed by remote peer'
  a few lines        - or a pipe, as in: dmesg | tail | unstick explain
  a cause            rdma.memlock
  an Xid or SXid     xid 79, sxid 20034
  an RDMA code       status 12, IBV_WC_RETRY_EXC_ERR, vendor err 129, port error
  a cuFile code      5008, CU_FILE_IO_NOT_SUPPORTED
  an NCCL result     ncclSystemError, nccl 2
  another code       exit 137, errno 110, nvml 15, throttle 0x40, PXB
  a variable         NCCL_IB_TIMEOUT, NCCL_ALGO=Tree, TORCH_NCCL_BLOCKING_WAIT
  a bare number      12, for each thing that it could be
  a symptom          init-hang, run-hang, slow, gds-init or gds-checkpoint,
                     for its runbook
`

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [TEXT...]",
		Short: "Say what an error line, a code, a variable or a cause means",
		Long: `Say what something means, whether it is a cause, an effect or harmless, and what
to check next. Put a line in single quotes, so that the shell leaves it alone.

` + explainable + `
It exits 0 when something was explained, and 3 when nothing was.`,
		RunE: a.explain,
	}
	cmd.Flags().StringVar(&a.format, "format", "text", "text, json or markdown")
	a.addASCIIFlag(cmd)
	// The flag is not repeated, since it may be a piece of a pasted line.
	cmd.SetFlagErrorFunc(func(*cobra.Command, error) error {
		return errors.New("a flag is unknown or lacks its value (see unstick explain --help). If it is part of the text, put -- first: unstick explain -- exitcode -9")
	})
	return cmd
}

func (a *app) explain(cmd *cobra.Command, words []string) error {
	if err := a.checkFlags(nil); err != nil {
		return err
	}
	text, asksForInput := strings.Join(words, " "), slices.Equal(words, []string{"-"})
	if typed := term.IsTerminal(os.Stdin.Fd()); asksForInput || len(words) == 0 && !typed {
		if typed {
			fmt.Fprintln(cmd.ErrOrStderr(), "Paste the lines, then press Ctrl-D on a line of its own.")
		}
		var err error
		if text, err = readPaste(cmd.InOrStdin()); err != nil {
			return err
		}
	}
	if text = strings.TrimSpace(text); text == "" {
		if len(words) > 0 || a.format == "json" {
			return errors.New("there is no text to explain (see unstick explain --help)")
		}
		_, err := io.WriteString(cmd.OutOrStdout(), "unstick explain TEXT says what that means, and what to check next.\n\n"+explainable)
		return err
	}
	debug.SetGCPercent(1000) // the text is bounded, and the answer is wanted at once
	book, err := a.loadBook()
	if err != nil {
		return err
	}
	if symptom := strings.Join(strings.Fields(strings.ToLower(text)), "-"); book.Tree(symptom) != nil {
		return a.printRunbook(cmd.OutOrStdout(), book, symptom)
	}
	answer, err := explain.Text(book, text)
	if err != nil {
		return err
	}
	if !answer.Explained {
		a.status = verdict.Inconclusive.ExitCode()
		if info, err := os.Stat(text); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
			answer.Suggestions, answer.Note = nil, "That is the name of a file or a folder, and explain takes the text itself."
		}
	}
	return report.ExplanationFormats[a.format](cmd.OutOrStdout(), answer)
}

// maxPaste holds explain.MaxLines of the longest lines that PyTorch prints.
const maxPaste = 512 << 10

func readPaste(in io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxPaste+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("standard input: %w", err)
	case len(text) > maxPaste:
		return "", explain.ErrTooLong
	case bytes.IndexByte(text, 0) >= 0 && !utf8.Valid(text):
		return "", errors.New("standard input is not text: give a compressed log or a dump to unstick check")
	}
	return strings.ReplaceAll(string(text), "\x00", ""), nil // a crash leaves them in a log
}
