package cufile

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"unstick/probes/facts"
)

// What the library makes of a file, in the words of testdata/lab/cufile/open.c.
const rejected, compat, noCompat, forced = "rejected", "compat", "no-compat", "forced"

const strict = `"properties": {"allow_compat_mode": false}`

// setting writes a file that holds one key.
func setting(key, value string) string {
	return `{"` + strings.ReplaceAll(key, ".", `": {"`) + `": ` + value + strings.Repeat("}", strings.Count(key, ".")+1)
}

// configCases is checked against the real library too. says is a part of the fault, or of the first ignored setting.
var configCases = []struct{ text, variable, want, says string }{
	{"{}", "", compat, ""},
	{"[]", "", compat, ""},
	{"null", "", compat, ""},
	{"{" + strict + "}", "", noCompat, ""},
	{"// ours\r\n{\r\n  /* a\r\n b */ " + strict + " // why\r\n}\r\n", "", noCompat, ""},
	{"{// old Mac\r" + strict + "}", "", noCompat, ""},
	{"{" + strict + "}} and more", "", noCompat, ""},
	{"// caf\xe9\n{\"a\": \"two\nlines\", \"b\": 01, \"c\": 1., \"d\": \"\\ud83d\\ude00 // \\\"\"}", "", compat, ""},
	{`{"propertie\u0073": {"allow_compat_mode": false}}`, "", noCompat, ""},
	{"", "", rejected, "empty"},
	{"// nothing\n", "", rejected, "empty"},
	{"\ufeff{}", "", rejected, "byte order mark"},
	{"\xff\xfe{\x00}\x00", "", rejected, "UTF-16"},
	{"{" + strict + ",}", "", rejected, "comma stands before the closing }"},
	{"{" + strict + ",\n// \"logging\": {}\n}", "", rejected, "comma stands before"},
	{`{"a": [1,]}`, "", rejected, "closing ]"},
	{`{"a": [ /* none */ ]}`, "", rejected, "only a comment"},
	{`{"a": 1 "b": 2}`, "", rejected, "comma is missing"},
	{`{"a" /* b */ : 1}`, "", rejected, "colon"},
	{"# ours\n{}", "", rejected, "#"},
	{"{ /* open", "", rejected, "never closed"},
	{"{" + strict, "", rejected, "ends"},
	{`{'a': 1}`, "", rejected, "double quotes"},
	{`{“a”: 1}`, "", rejected, "double quotes"},
	{"{\u00a0}", "", rejected, "double quotes"},
	{`{"a": False}`, "", rejected, "False stands"},
	{`{"a": 0x10}`, "", rejected, "x10"},
	{`{"a": 1e999}`, "", rejected, "not a number"},
	{`{"a": "C:\logs"}`, "", rejected, "escape"},
	{`{"a": "\ud800"}`, "", rejected, "escape"},
	{strict, "", rejected, "does not start with {"},
	{strings.Repeat("[", 2000), "", rejected, "too deep"},

	{setting("properties", "3"), "", rejected, "section"},
	{setting("fs.generic", "[]"), "", rejected, "section"},
	{setting("properties", "null"), "", compat, ""},
	{setting(facts.CuFileAllowCompat, "null"), "", compat, ""},
	{setting(facts.CuFileAllowCompat, `"false"`), "", rejected, "true or false without quotes"},
	{setting(facts.CuFileAllowCompat, "0"), "", rejected, "true or false"},
	{setting(directSize, `"1024"`), "", rejected, "a number without quotes"},
	{setting(directSize, "1024.5"), "", compat, ""},
	{setting(directSize, "1100"), "", rejected, "multiple of 64"},
	{setting(directSize, "32768"), "", rejected, "from 64 to 16384"},
	{setting(directSize, "512"), "", rejected, "below per_buffer"},
	{setting(bufferSize, "2048"), "", rejected, "above 1024"},
	{setting("properties", `{"max_direct_io_size_kb": 16384, "per_buffer_cache_size_kb": 2048}`), "", compat, ""},
	{setting("properties", `{"max_direct_io_size_kb": 64, "per_buffer_cache_size_kb": 0}`), "", compat, ""},
	{setting(bufferSize, "32768"), "", rejected, "16384"},
	{setting("properties", `{"max_direct_io_size_kb": 64, "per_buffer_cache_size_kb": 64}`), "", compat, ""},
	{setting(pinnedSize, "0"), "", compat, ""},
	{setting(pinnedSize, "32"), "", rejected, "64 or more"},
	{setting("properties.max_device_cache_size_kb", "1001"), "", rejected, "multiple of 4"},
	{setting("properties.io_batchsize", "257"), "", rejected, "from 1 to 256"},
	{setting("execution.max_io_threads", "-1"), "", rejected, "from 0 to 128"},
	{setting(slabCounts, "[1, 2]"), "", rejected, "3 entries"},
	{setting(slabSizes, "[4, 1024]"), "", compat, ""},
	{setting(slabSizes, "[3, 1024, 16384]"), "", rejected, "multiple of 4"},
	{setting("properties.rdma_dc_key", `"0xffeeddcc"`), "", compat, ""},
	{setting("properties.rdma_dc_key", `"0x1ffeeddcc"`), "", rejected, "hexadecimal"},
	{setting("properties.rdma_peer_type", `"peermem"`), "", rejected, "one of"},
	{setting("properties.rdma_dev_addr_list", `"192.0.2.1"`), "", rejected, "a list"},
	{setting("logging.level", `"LOUD"`), "", compat, ""},
	{setting("logging.dir", `"/"`), "", compat, ""},
	{setting("logging.dir", `"/no/such"`), "", rejected, "/no/such"},
	{setting("denylist.mounts", `["/no/such"]`), "", rejected, "/no/such"},
	{setting("denylist.devices", `["/no/such"]`), "", rejected, "/no/such"},
	{setting("denylist.drivers", `[3]`), "", rejected, "a string"},
	{setting("denylist.filesystems", `["lustre"]`), "", compat, ""},
	{setting("fs.lustre.mount_table", `{"/no/such": {"rdma_dev_addr_list": ["192.0.2.1"]}}`), "", rejected, "/no/such"},
	{setting("fs.lustre.mount_table", `{"/no/such": {"rdma_dev_addr_list": []}}`), "", compat, ""},
	{setting("fs.lustre.mount_table", `{"/": 3}`), "", rejected, "section"},

	{setting("profile.nvtx", "3"), "", compat, ""},
	{setting("fs.weka.use_pci_p2pdma", "true"), "", compat, ""},
	{setting("allow_compat_mode", "true"), "", compat, ""},
	{setting("allow_compat_mode", "false"), "", compat, "reads " + facts.CuFileAllowCompat},
	{setting("Properties.allow_compat_mode", "false"), "", compat, "reads " + facts.CuFileAllowCompat},
	{setting("properties.use_compat_mode", "false"), "", compat, "reads " + facts.CuFileAllowCompat},
	{setting("fs.block.nvme.use_pci_p2pdma", "true"), "", compat, "reads block.nvme.use_pci_p2pdma"},
	{setting("blacklist.mounts", `["/no/such"]`), "", compat, "reads denylist.mounts"},
	{`{"properties.allow_compat_mode": false}`, "", compat, "dots"},
	{"{" + strict + `, "properties": {}}`, "", compat, "lost"},
	{`{"properties": {"allow_compat_mode": "x"}, ` + strict + "}", "", noCompat, "lost"},

	{setting(facts.CuFileForceCompat, "true"), "", forced, ""},
	{setting(facts.CuFileForceCompat, "true"), "CUFILE_FORCE_COMPAT_MODE=false", compat, ""},
	{"{" + strict + "}", "CUFILE_FORCE_COMPAT_MODE=True", forced, ""},
	{"{}", "CUFILE_FORCE_COMPAT_MODE=1", compat, "neither true nor false"},
	{"{}", "CUFILE_ALLOW_COMPAT_MODE=false", compat, "is ignored"},
	{"{" + strict + "}", "CUFILE_ALLOW_COMPAT_MODE=true", noCompat, "is ignored"},
}

func lacksHere(path string, directory bool) bool {
	info, err := os.Stat(path)
	return err != nil || directory && !info.IsDir()
}

func ourVerdict(text, variable string) (word, says string) {
	config := ParseConfig(text, lacksHere)
	name, value, _ := strings.Cut(variable, "=")
	if ApplyVariables(&config, map[string]string{name: value}, facts.ParseVersion("1.17.0")); len(config.Ignored) > 0 {
		says = config.Ignored[0].Problem
	}
	switch {
	case config.Fault != nil:
		return rejected, config.Fault.Problem
	case config.Switches[facts.CuFileForceCompat].On:
		return forced, says
	case config.FallsBack():
		return compat, says
	}
	return noCompat, says
}

func TestConfig(t *testing.T) {
	for _, test := range configCases {
		if got, says := ourVerdict(test.text, test.variable); got != test.want || !strings.Contains(says, test.says) || test.says == "" && says != "" {
			t.Errorf("%.80q %s: got %s (%s), want %s (%s)", test.text, test.variable, got, says, test.want, test.says)
		}
	}
}

func TestReleasesBefore117HeedTheVariableForCompatMode(t *testing.T) {
	var config facts.CuFileConfig
	ApplyVariables(&config, map[string]string{"CUFILE_ALLOW_COMPAT_MODE": "false"}, facts.ParseVersion("1.16.1"))
	if config.FallsBack() || config.Ignored != nil {
		t.Errorf("got %+v", config)
	}
}

func TestAFaultNamesItsLine(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		for _, third := range []string{`"io_batchsize": 4,`, `"io_batchsize": "4"`, `"io_batchsize": 4 "a": 1`} {
			text := strings.Join([]string{"{ // ours", `"properties": {`, "\t" + third, "// the rest", "}}"}, end)
			if fault := ParseConfig(text, lacksHere).Fault; fault == nil || fault.Line != 3 || fault.Text != third {
				t.Errorf("%q: got %+v", text, fault)
			}
		}
	}
}

func FuzzConfig(f *testing.F) {
	for _, test := range configCases {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		fault := ParseConfig(text, func(string, bool) bool { return false }).Fault
		if fault != nil && (fault.Line < 1 || fault.Correction == "" || fault.Problem != facts.Printable(fault.Problem)) {
			t.Errorf("got %+v", fault)
		}
	})
}

// TestConfigLab also gives every key that we know a value of each kind, and those at the ends of its range.
func TestConfigLab(t *testing.T) {
	if os.Getenv("UNSTICK_LAB") == "" {
		t.Skip("downloads libcufile; set UNSTICK_LAB=1")
	}
	build := exec.Command("../../testdata/lab/cufile/build.sh")
	build.Stderr = os.Stderr
	out, err := build.Output()
	if err != nil {
		t.Fatal(err)
	}
	lab, files := strings.TrimSpace(string(out)), 0
	compare := func(text, variable string) {
		files++
		if ours, says := ourVerdict(text, variable); ours != libraryVerdict(t, lab, text, variable) {
			t.Errorf("%.80q %s: we say %s (%s), and the library %s", text, variable, ours, says, libraryVerdict(t, lab, text, variable))
		}
	}
	for _, test := range configCases {
		compare(test.text, test.variable)
	}
	for key, s := range keys {
		values := []string{"false", "8", `"x"`, "[]", "{}"}
		if s.kind == number && s.most < 1<<20 {
			for _, n := range []float64{s.least - 1, s.least, s.most, s.most + 1} {
				values = append(values, strconv.Itoa(int(n)))
			}
		}
		for _, value := range values {
			compare(setting(key, value), "")
		}
	}
	t.Logf("compared %d files", files)
}

func libraryVerdict(t *testing.T, lab, text, variable string) string {
	dir := t.TempDir()
	config := filepath.Join(dir, "cufile.json")
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
	defer cancel()
	open := exec.CommandContext(ctx, lab+"/open", lab+"/lib/libcufile.so.0")
	open.Dir, open.Env = dir, []string{"CUFILE_ENV_PATH_JSON=" + config, "CUFILE_LOGFILE_PATH=" + dir + "/cufile.log", cmp.Or(variable, "LANG=C")}
	said, _ := open.CombinedOutput()
	// A section of the wrong kind makes the library abort its caller.
	if strings.Contains(string(said), "terminate called after throwing an instance of 'Json::") {
		return rejected
	}
	lines := strings.Split(strings.TrimSpace(string(said)), "\n")
	return lines[len(lines)-1]
}

func TestALongNameIsNotCopiedForEachKeyBelowIt(t *testing.T) {
	r := configReader{}
	r.setAside(strings.Repeat("x", maxName), value{kind: object, items: make([]value, 2)}, false)
	r.setAside("x", value{kind: object, items: make([]value, 2*maxUnread)}, false)
	if len(r.unread) != maxUnread || r.unread[0].path != "x." {
		t.Errorf("%d are kept, the first as %.20q", len(r.unread), r.unread[0].path)
	}
}
