package drill

import (
	"cmp"
	"slices"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// records gives what is no line of text, for the step that reads it.
var records = map[string]struct {
	source string
	print  func(*facts.Logs, *table)
}{
	"recorders":  {"flight recorder dumps", printDumps},
	"stacks":     {"stack dumps", printStacks},
	"calls":      {"each process's last COLL line", printCalls},
	"checkpoint": {"zipinfo", printCheckpoints},
	"ras": {"saved RAS reports", func(logs *facts.Logs, t *table) {
		for _, report := range logs.RAS.Reports {
			printRAS(report, t)
		}
	}},
}

func printRAS(report facts.RASReport, t *table) {
	t.row("communicators: %d running, %d starting", report.Running, report.Starting)
	for _, comm := range report.Comms {
		t.row("communicator %s, %d ranks", comm.ID, comm.Size)
		for _, tally := range comm.Launches {
			if slices.ContainsFunc(comm.Launches, func(o facts.RASTally) bool { return o.Name == tally.Name && o.Launched > 0 }) {
				t.row("  %s\tlaunched %d\t%s", tally.Name, tally.Launched, who(tally))
			}
		}
		for _, tally := range slices.Concat(comm.Statuses, comm.Errors) {
			t.row("  %s\t\t%s", tally.Name, who(tally))
		}
		if comm.Missing.Size > 0 {
			t.row("  no data\t\t%s", who(comm.Missing))
		}
	}
	for _, lost := range report.Lost {
		t.row("process %d on %s: no reply", lost.PID, address(lost.Address))
	}
}

func who(tally facts.RASTally) string {
	if len(tally.Ranks) == 0 {
		return verdict.Count(tally.Size, "rank")
	}
	return verdict.NameRanks(tally.Ranks)
}

func printDumps(logs *facts.Logs, t *table) {
	t.head = "RANK\tGROUP\tSEQ\tCALL\tELEMENTS\tSTATE"
	r := logs.Recorders
	for _, dump := range r.Dumps {
		for _, place := range dump.Places {
			for _, call := range place.Calls[max(0, len(place.Calls)-3):] {
				op := r.Operations[call.Operation]
				t.row("%d\t%s\t%d\t%s%s\t%d %s\t%s", dump.Rank, r.Groups[place.Group].Name, call.Seq, op.Name,
					prose.Either(call.Transfer, ", peer "+number(int(call.Peer)), ""), op.Elements, op.Type, prose.Either(call.Unfinished, "scheduled", "completed"))
			}
		}
	}
}

func printStacks(logs *facts.Logs, t *table) {
	for _, p := range logs.Stacks.Processes {
		t.row("%s, pid %d", cmp.Or(string(p.Host), string(logs.Files[p.Line.File].Name)), p.PID)
		frames := logs.Stacks.Distinct[p.Stack]
		for _, frame := range frames[:min(len(frames), 4)] {
			t.row("  %s (%s:%d)", frame.Function, frame.File, frame.Line)
		}
	}
}

func printCalls(logs *facts.Logs, t *table) {
	t.head = "COMMUNICATOR\tRANK\tCALLS\tLAST\tCOUNT"
	for _, comm := range logs.Communicators {
		for _, member := range comm.Members {
			for _, call := range member.Last[max(0, len(member.Last)-1):] {
				t.row("%s\t%s\t%d\t%s\t%d", comm.ID, number(logs.Processes[member.Process].Rank), member.Calls, call.Op, call.Count)
			}
		}
	}
}

func printCheckpoints(logs *facts.Logs, t *table) {
	for _, c := range logs.Checkpoints {
		file := logs.Files[c.File]
		t.row("%s, %s\ncentral directory\t%s\ntensors\t%d", file.Name, size(file.Bytes), yesNo(!c.NoIndex), c.Tensors)
		t.row("not at a multiple of 4096\t%d\nwithout a CRC\t%d\nall zeros\t%d", c.Unaligned.Count, c.Reserved.Count, c.Zero.Count)
	}
}
