package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"unstick/diagnose/prose"
	"unstick/diagnose/topology"
	"unstick/diagnose/verdict"
	"unstick/probes"
	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/topoxml"
	"unstick/tui"
)

// drawingWidth fits a screen share.
const drawingWidth = 80

func (a *app) topologyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "topology [PATH]",
		Short: "Draw GPUs, NICs and NVMe drives, and the paths between them",
		Long: `Draw a node's sockets, PCIe switches, GPUs, NICs and NVMe drives with their link
speeds, mark the bad paths, and give the distance from each GPU to each NIC.

With no PATH it reads this node. A PATH is an unpacked capture, NCCL's topology
XML, or - for XML on standard input.

Exit status:
  0  drawn, with or without marks
  2  bad usage or unreadable input
  3  nothing to draw`,
		Example: `  unstick topology
  unstick topology --root /host
  unstick topology topo.xml     from NCCL_TOPO_DUMP_FILE, or NCCL_TOPO_FILE
  unstick topology --format markdown >ticket.md`,
		Args: cobra.MaximumNArgs(1), RunE: a.topology,
	}
	cmd.Flags().StringVar(&a.root, "root", "", "read /proc and /sys below this folder")
	cmd.Flags().StringVar(&a.format, "format", "text", "text, json or markdown")
	cmd.Flags().DurationVar(&a.timeout, "timeout", defaultTimeout, "the budget for live probes")
	a.addPrivacyFlags(cmd)
	return cmd
}

func (a *app) topology(cmd *cobra.Command, paths []string) error {
	if err := a.checkFlags(paths); err != nil {
		return err
	}
	report, err := a.survey(cmd.Context(), paths)
	if err != nil {
		return err
	}
	if len(report.Devices) == 0 {
		a.status = verdict.Inconclusive.ExitCode()
	}
	out := cmd.OutOrStdout()
	if a.format == "json" {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report)
	}
	width, coloured := drawingWidth, false
	if columns, _, err := term.GetSize(os.Stdout.Fd()); err == nil && a.format == "text" {
		coloured = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		if columns > 0 {
			width = min(width, columns)
		}
	}
	drawing := strings.Join(tui.DrawTopology(report, width), "\n")
	if !coloured {
		drawing = ansi.Strip(drawing)
	}
	if a.format == "markdown" {
		_, err = fmt.Fprint(out, "# Topology\n\n", prose.Fence("", drawing))
		return err
	}
	_, err = fmt.Fprintln(out, drawing)
	return err
}

func (a *app) survey(ctx context.Context, paths []string) (topology.Report, error) {
	root := a.root
	if len(paths) > 0 {
		if root != "" {
			return topology.Report{}, errors.New("give either a PATH or --root")
		}
		info, err := host.Within(a.timeout, func() (fs.FileInfo, error) { return os.Stat(paths[0]) })
		switch {
		case paths[0] != "-" && err != nil:
			return topology.Report{}, unreadable(paths[0], err)
		case paths[0] == "-" || !info.IsDir():
			return a.surveyXML(paths[0], err == nil && info.Mode().IsRegular())
		}
		if root = captureIn(paths[0]); root == "" {
			return topology.Report{}, fmt.Errorf("%s is not a capture: there is no sys folder in it", paths[0])
		}
	}
	snapshot := (&probes.Collector{Root: root, Timeout: a.timeout}).Hardware(ctx)
	return a.surveyShown(snapshot)
}

func (a *app) surveyShown(snapshot facts.Snapshot) (topology.Report, error) {
	if !a.redact {
		return topology.Survey(snapshot), nil
	}
	table, err := a.loadAliases()
	if err != nil {
		return topology.Report{}, err
	}
	report := topology.Survey(table.Snapshot(snapshot))
	return report, a.keepAliases(table)
}

// isTopologyFile leaves a file that is slow to answer to the log scanner, which reports that.
func isTopologyFile(path string) bool {
	const patience, headSize = 250 * time.Millisecond, 4 << 10
	head, _ := host.Within(patience, func() ([]byte, error) { return host.Head(path, headSize) })
	return topoxml.Is(head)
}

// captureIn also looks one level down, since most archives unpack into a folder of their own.
func captureIn(dir string) string {
	if exists(dir, "sys") {
		return dir
	}
	if names, _ := host.Names(dir); len(names) == 1 && exists(dir, names[0]+"/sys") {
		return filepath.Join(dir, names[0])
	}
	return ""
}

func (a *app) surveyXML(path string, regular bool) (topology.Report, error) {
	name := inputName(path)
	type first struct {
		node   facts.Node
		others int
	}
	read := func() (found first, err error) {
		file := os.Stdin
		if path != "-" {
			if file, err = os.Open(path); err != nil {
				return found, err
			}
			defer file.Close()
		}
		found.node, found.others, err = topoxml.Read(file)
		return found, err
	}
	var found first
	var err error
	if regular {
		found, err = host.Within(a.timeout, read)
	} else {
		found, err = read() // a pipe takes as long as its writer does
	}
	if err != nil {
		return topology.Report{}, unreadable(name, err)
	}
	found.node.Host = facts.Host(facts.Clean(filepath.Base(name)))
	report, err := a.surveyShown(facts.Snapshot{Nodes: []facts.Node{found.node}})
	if found.others > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf("The file describes %d nodes. This is the first.", found.others+1))
	}
	return report, err
}

func unreadable(name string, err error) error {
	var ofPath *fs.PathError
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("no answer in time")
	case errors.As(err, &ofPath):
		err = ofPath.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
