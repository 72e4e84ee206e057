package diagnose

import (
	"testing"
	"time"

	"unstick/playbooks"
	"unstick/probes/facts"
)

func TestTheKernelsWordOnNVFSCountsWithinTheJobsLife(t *testing.T) {
	const full, unloadable = "nvidia-fs:nvfs_pin_gpu_pages:1300 Error ret -12 invoking nvidia_p2p_get_pages", "nvidia_fs: Unknown symbol nvidia_p2p_get_pages (err -2)"
	for _, test := range []struct {
		text string
		age  time.Duration
		want string
	}{{full, time.Second, "likely gds.buffer"}, {full, 1000 * time.Hour, "not gds.buffer"}, {unloadable, time.Second, "not gds.driver-not-loaded"}} {
		s := gdsScene(t)
		node := &s.Nodes[0]
		node.Kernel = facts.Read("/dev/kmsg", s.Now, facts.Kernel{Records: 1, NVFS: []facts.KernelLine{{Text: test.text, Last: s.Now.Add(-test.age)}}}, nil)
		if result := s.walk(t); !meets(result, test.want) {
			t.Errorf("%s, %v ago: got %s", test.text, test.age, outline(result))
		}
	}
}

func TestAFoundCufileLogCountsOnlyForGDSAndOnlyIfTheJobWroteIt(t *testing.T) {
	const log = " 03-02-2026 09:00:01:3 [pid=70 tid=70] ERROR  cufio-fs:328 error creating udev_device for block device dev_no: 0:41\n"
	for _, test := range []struct {
		symptom string
		age     time.Duration
		want    string
	}{{playbooks.GDSInit, 0, "confirmed gds.fs-unsupported"}, {playbooks.GDSInit, 1000 * time.Hour, "not gds.fs-unsupported"}, {"", 0, "not gds.fs-unsupported"}} {
		s, found := gdsScene(t), *scanned(t, []byte(log)).Logs.Latest()
		s.Nodes[0].Storage = facts.Fact[facts.Storage]{} // a named directory would itself be a question about GDS
		found.Supplied, found.Files[0].Modified = false, s.Now.Add(-test.age)
		s.symptom, s.Logs = test.symptom, facts.Read("the job's logs", s.Now, found, nil)
		if result := s.walk(t); !meets(result, test.want) {
			t.Errorf("%q, written %v ago: got %s", test.symptom, test.age, outline(result))
		}
	}
}

func TestWhichTreeAnErrorLeadsTo(t *testing.T) {
	const traceback = "Traceback (most recent call last):\n"
	for log, want := range map[string]string{
		traceback + "RuntimeError: cuFileHandleRegister failed: internal error":                        playbooks.GDSInit,
		attemptLog(1, "COMPLETE") + traceback + "RuntimeError: cuFileWrite failed: Input/output error": playbooks.GDSCheckpoint,
		traceback + "OSError: [Errno 28] No space left on device":                                      playbooks.RunHang,
	} {
		if result := walkLog(t, []byte(log)); result.Tree != want || len(result.Causes) == 0 {
			t.Errorf("%s: got %s, %s", log, result.Tree, outline(result))
		}
	}
}
