package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"unstick/probes/bundle"
)

// commit is set by the linker, for the packages. Any other build has what the Go tool recorded.
var commit string

// version is what --version prints after the program's name.
func version() string {
	recorded := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			recorded[setting.Key] = setting.Value
		}
	}
	text := fmt.Sprintf("%s (%s/%s", bundle.Version(), runtime.GOOS, runtime.GOARCH)
	if id := cmp.Or(commit, recorded["vcs.revision"]); id != "" {
		text += fmt.Sprintf(", commit %.12s", id)
	}
	switch text += ")"; {
	case runtime.GOOS != "linux":
		return text + "\nNVML is left out of this build, which is for logs, bundles and drills."
	case recorded["CGO_ENABLED"] == "0":
		return text + "\nNVML is left out of this build, so it cannot ask the GPUs how they are.\nTo have it, install a package, or build with a C compiler and CGO_ENABLED=1."
	}
	return text
}
