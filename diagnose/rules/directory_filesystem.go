package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	gdsFSUnsupported = "gds.fs-unsupported"
	gdsJournalMode   = "gds.ext4-journal-mode"
)

var (
	// compatOnly are the file systems that libcufile itself names as such.
	compatOnly = []string{"tmpfs", "ramfs", "overlay", "squashfs", "btrfs", "zfs"}

	directFilesystems = map[facts.Transport]string{
		facts.NFSOverRDMA: "NFS over RDMA", facts.Lustre: "Lustre", facts.BeeGFS: "BeeGFS", facts.ScaTeFS: "ScaTeFS", facts.GPFS: "GPFS", facts.Weka: "Weka",
	}
)

func gdsFilesystem(c *Case) Outcome { return c.onDirectory(c.judgeFilesystem) }

func (c *Case) judgeFilesystem(d *facts.Directory) Outcome {
	refuse := func(confidence verdict.Confidence, what string, values map[string]string) Outcome {
		return found(c.aboutDirectory(gdsFSUnsupported, confidence, fmt.Sprintf("%s is on %s.", d.Path, what), values, mountEvidence(d)))
	}
	switch kind := d.Mount.Type; {
	case c.silentMount(d) != nil && d.Device == "" && directFilesystems[d.Transport] == "":
		return skipped("the mount does not answer") // and the path may go on to another
	case kind == "ext4":
		return c.judgeJournal(d)
	case kind == "xfs":
		return pass("XFS needs no special option", gdsFSUnsupported, gdsJournalMode).showing(mountEvidence(d))
	case directFilesystems[d.Transport] != "":
		return pass(directFilesystems[d.Transport]+" can go direct", gdsFSUnsupported, gdsJournalMode).showing(mountEvidence(d))
	case kind == "autofs":
		return unknown("The automount is not mounted yet")
	case kind == "virtiofs":
		return unknown("virtiofs depends on the VM's host")
	case d.Transport == facts.NFSOverTCP:
		return refuse(verdict.Confirmed, "NFS over TCP, and cuFile goes direct only over RDMA", map[string]string{"nfs_tcp": "yes", "export": string(d.Mount.Source)})
	case kind == "overlay":
		return refuse(verdict.Confirmed, "overlayfs, such as a container's own layer, where cuFile cannot go direct", map[string]string{"overlay": "yes"})
	case slices.Contains(compatOnly, kind):
		return refuse(verdict.Confirmed, kind+", where cuFile cannot go direct", nil)
	default:
		return refuse(verdict.Likely, kind+", which is not among the file systems that cuFile supports", nil)
	}
}

// judgeJournal goes by the mount table, as cuFile does. ext4's own account decides the cure.
func (c *Case) judgeJournal(d *facts.Directory) Outcome {
	shown, evidence := d.Mount.Option("data"), []verdict.Evidence{mountEvidence(d)}
	if shown == "ordered" {
		return pass("ext4, and data=ordered shows", gdsFSUnsupported, gdsJournalMode).showing(evidence...)
	}
	journal := cmp.Or(d.Journal, &facts.Journal{Mode: shown})
	if d.Journal != nil {
		line := "data=" + journal.Mode
		if journal.Mode == "" {
			line = "no data= line"
		}
		evidence = append(evidence, reading("/proc/fs/ext4/"+d.Device+"/options", "%s", line))
	}
	summary, cure := "has no data=ordered in the mount table, and cuFile looks for those very words", "mount_again"
	switch {
	case d.Journal != nil && journal.Mode == "":
		summary, cure = "has no journal, and cuFile needs one with data=ordered", "add_journal"
	case journal.Mode != "ordered" && journal.Mode != "":
		summary = "runs with data=" + journal.Mode + ", and cuFile needs data=ordered"
	case journal.Default == "ordered":
		summary = "has data=ordered as its own default, which keeps it out of the mount table, where cuFile looks for it"
	case journal.Mode == "ordered":
		summary = "is in ordered mode, but the mount table does not say data=ordered, and cuFile looks for those very words"
	}
	if journal.Default == "ordered" {
		cure, evidence = "clear_default", append(evidence, reading("the superblock of "+d.Device, "default mount options: journal_data_ordered"))
	}
	summary = fmt.Sprintf("ext4 on %s %s.", d.Mount.Point, summary)
	// Nobody should unmount or reboot for a cure that the device would undo, so that cause leads.
	alone := c.unsupportedDevice(d) == nil
	if !alone {
		summary += " Its device does not suit either, so see to that first."
	}
	outcome := found(c.aboutDirectory(gdsJournalMode, sureIf(alone), summary, journalCure(d, cure, journal.Default), evidence...))
	outcome.RulesOut = []string{gdsFSUnsupported}
	return outcome
}

// journalCure picks the advice. Its commands are for the host, whose mount point may not be the job's.
func journalCure(d *facts.Directory, cure, superblockDefault string) map[string]string {
	values := map[string]string{}
	if d.Device == "" {
		return values
	}
	values["device"] = "/dev/" + d.Device
	isRoot := d.Mount.OnHost == "/"
	if isRoot && cure == "add_journal" {
		return map[string]string{"root_unjournalled": "yes", "cure_known": "yes"}
	}
	if cure != "add_journal" && superblockDefault == "" || cure == "clear_default" && (isRoot || d.Mount.OnHost == "") {
		values["default_may_hide"] = "yes"
	}
	switch d.Mount.OnHost {
	case "":
		return values
	case "/":
		cure = "root_flags"
	}
	// The kernel adds the last two by itself for data=journal. A container's volume may be read-only where the host's is not.
	options := filter(distinctInOrder(d.Mount.Options), func(option string) bool {
		return !strings.HasPrefix(option, "data=") && !slices.Contains([]string{"rw", "ro", "relatime", "seclabel", "idmapped", "nodelalloc", "nodioread_nolock"}, option)
	})
	values[cure], values["cure_known"] = "yes", "yes"
	values["host_mount"], values["options"] = string(d.Mount.OnHost), strings.Join(append(options, "data=ordered"), ",")
	return values
}
