package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"unstick/probes/facts"
)

// stackKind is what a stack says of its process.
type stackKind int

const (
	inOwnCode    stackKind = iota
	inCollective           // or in a wait for the GPU, which is where NCCL's victims stand
	atBuildLock
	inBuild
	inStartUp
	noRank // a launcher, a data loader's worker or a like helper
)

// stackKinds are tried in order, each against every frame, or against the innermost only.
var stackKinds = []struct {
	kind      stackKind
	file      string
	functions []string // any, if empty
	innermost bool
}{
	{noRank, "elastic/agent/server/api.py", nil, false},
	{noRank, "_utils/worker.py", []string{"_worker_loop"}, false},
	{noRank, "multiprocessing/spawn.py", []string{"join"}, false},
	{noRank, "multiprocessing/resource_tracker.py", []string{"main"}, false},
	{noRank, "compile_worker/__main__.py", nil, false},
	{noRank, "concurrent/futures/process.py", []string{"_process_worker"}, false},
	{noRank, "deepspeed/launcher/", nil, false},
	{noRank, "wandb/sdk/service/server.py", nil, false},
	{atBuildLock, "file_baton.py", []string{"wait"}, true},
	{inBuild, "cpp_extension.py", []string{"_run_ninja_build", "_write_ninja_file_and_build_library"}, false},
	{inStartUp, "distributed_c10d.py", []string{"init_process_group"}, false},
	{inCollective, "distributed_c10d.py", nil, false},
	{inCollective, "_functional_collectives.py", nil, true},
	{inCollective, "deepspeed/comm/", nil, true},
	{inCollective, "pynccl", nil, true},
	{inCollective, "cuda/", []string{"synchronize"}, true},
	{inCollective, "parallel/distributed.py", nil, true},
}

func kindOfStack(frames []facts.Frame) stackKind {
	for _, known := range stackKinds {
		searched := frames
		if known.innermost {
			searched = frames[:1]
		}
		if slices.ContainsFunc(searched, func(f facts.Frame) bool {
			return strings.Contains(string(f.File), known.file) && (known.functions == nil || slices.Contains(known.functions, f.Function))
		}) {
			return known.kind
		}
	}
	return inOwnCode
}

func frameWords(f facts.Frame) string {
	return fmt.Sprintf("%s (%s:%d)", f.Function, path.Base(string(f.File)), f.Line)
}

// libraryPaths are parts of the paths of PyTorch and Python. py-spy shortens paths, so a few modules go by name.
var libraryPaths = []string{
	"-packages/torch/", "/torch/distributed/", "/<", "/threading.py", "/queue.py", "/selectors.py", "/socket.py", "/ssl.py",
	"/subprocess.py", "/multiprocessing/", "/contextlib.py",
}

// ownFrame tells the job's code from its libraries'.
func ownFrame(f facts.Frame) bool {
	file := "/" + string(f.File)
	return !strings.HasPrefix(file, "/torch/") && !hasAnyOf(file, libraryPaths...)
}

// whereIn gives the job's innermost frame, and what it called.
func whereIn(frames []facts.Frame) string {
	own := slices.IndexFunc(frames, ownFrame)
	if own <= 0 {
		return frameWords(frames[0])
	}
	called := own - 1
	for called > 0 && strings.HasPrefix(frames[called].Function, "wrapper") {
		called--
	}
	return frames[called].Function + ", called from " + frameWords(frames[own])
}

// stackWords gives the innermost frame and the job's own.
func stackWords(frames []facts.Frame) string {
	const maxShown = 5
	var words []string
	for i, f := range frames {
		if len(words) < maxShown && (i == 0 || ownFrame(f)) {
			words = append(words, frameWords(f))
		}
	}
	return strings.Join(words, " < ")
}
