package diagnose

import (
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

const (
	refusedByCuFile = "Traceback (most recent call last):\nRuntimeError: cuFileHandleRegister failed: internal error\n"
	cufileLogPrefix = " 03-02-2026 09:00:01:3 [pid=70 tid=70] "
)

// wrote replaces the job's logs with one that it has just written.
func (s *scene) wrote(t *testing.T, log string) {
	t.Helper()
	found := *scanned(t, []byte(log)).Logs.Latest()
	found.Supplied, found.Files[0].Modified = false, s.Now
	s.Logs = facts.Read("the job's logs", s.Now, found, nil)
}

func TestWhatCuFileProvesBreaksItsOwnLink(t *testing.T) {
	for log, want := range map[string]struct{ cause, link string }{
		cufileLogPrefix + "ERROR  cufio-fs:328 error creating udev_device for block device dev_no: 0:41": {"gds.fs-unsupported", "mount"},
		"RuntimeError: cuFileHandleRegister failed: GPUDirect Storage not supported on current GPU":      {"gds.gpu-unsupported", "GPU"},
		refusedByCuFile: {},
	} {
		s := gdsScene(t)
		s.wrote(t, log+"\n")
		result := s.walk(t)
		var broken []string
		for _, link := range result.Chain {
			if link.Status == verdict.Fail {
				broken = append(broken, link.Name)
			}
		}
		if strings.Join(broken, " ") != want.link || want.cause != "" && !meets(result, "confirmed "+want.cause) || slices.Contains(result.RuledOut, want.cause) {
			t.Errorf("%s: got %s, broken %q, ruled out %q", log, outline(result), broken, result.RuledOut)
		}
	}
}

func TestCuFilesErrorDuringStartUpLeadsToGDSUnlessStartUpHasAFault(t *testing.T) {
	for _, test := range []struct{ incident, log, tree string }{
		{"elsewhere", refusedByCuFile, playbooks.GDSInit},
		{"elsewhere", cufileLogPrefix + "ERROR  cufio:331 cuFileHandleRegister error: internal error\n", "init-hang"},
		{"firewall", refusedByCuFile, "init-hang"},
	} {
		s := recorded(t, test.incident)
		s.wrote(t, test.log)
		if result := s.walk(t); result.Tree != test.tree {
			t.Errorf("%s, %s: got %s, %s", test.incident, test.log, result.Tree, outline(result))
		}
	}
}

func TestABareCodeAsksForCuFilesLogOnlyOnce(t *testing.T) {
	for log, want := range map[string]string{
		refusedByCuFile: "unstick cufile.log",
		cufileLogPrefix + "ERROR  cufio:331 cuFileHandleRegister error: internal error\n": "unstick --symptom gds-init --storage DIR",
	} {
		if result := walkLog(t, []byte(log)); result.Verdict != verdict.Inconclusive || result.Next == nil || result.Next.Command != want {
			t.Errorf("%s: got %s, next %+v", log, outline(result), result.Next)
		}
	}
}

func TestOneFilesFlagsDoNotHideAnEarlierRefusal(t *testing.T) {
	const flags = "RuntimeError: cuFileHandleRegister failed: unsupported file open flags\n"
	for log, told := range map[string]bool{refusedByCuFile + flags: true, flags + refusedByCuFile: false} {
		result := walkLog(t, []byte(log))
		if !meets(result, "confirmed gds.open-flags") || strings.Contains(result.Summary, "earlier call") != told {
			t.Errorf("%s: got %s", log, outline(result))
		}
	}
}

func TestAnErrorThatTheJobSurvivedDoesNotHideItsHang(t *testing.T) {
	const hang = "[rank3]:[E203 10:00:00.000 ProcessGroupNCCL.cpp:616] [Rank 3] Watchdog caught collective operation timeout: " +
		"WorkNCCL(SeqNum=90011, OpType=ALLREDUCE, NumelIn=1, NumelOut=1, Timeout(ms)=600000) ran for 600012 milliseconds before timing out.\n"
	for _, survived := range []string{
		"WARNING:ckpt:cuFileHandleRegister failed: internal error, falling back to POSIX I/O\n",
		cufileLogPrefix + "ERROR  cufio-udev:67 udev property not found: ID_FS_USAGE nvme0n1\n",
	} {
		if result := walkLog(t, []byte(survived+hang)); isGDS(result.Tree) {
			t.Errorf("%s before a hang: got %s, %s", survived, result.Tree, outline(result))
		}
		for _, result := range []verdict.Result{walkLog(t, []byte(survived)), Walk(loadBook(t), scanned(t, []byte(survived+hang)), playbooks.GDSInit)} {
			if !isGDS(result.Tree) || len(result.Causes) == 0 || result.Causes[0].ID != "gds.container" {
				t.Errorf("%s alone, or asked about: got %s, %s", survived, result.Tree, outline(result))
			}
		}
	}
}
