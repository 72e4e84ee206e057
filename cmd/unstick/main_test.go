package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// binary is the program as users build it, in a folder that every user can enter.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "unstick-test")
	if err == nil {
		binary = filepath.Join(dir, "unstick")
		build := exec.Command("go", "build", "-o", binary, ".")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	if err != nil || os.Chmod(dir, 0o755) != nil {
		fmt.Println("building unstick:", err)
		os.Exit(1)
	}
	_ = os.Setenv("UNSTICK_SITE_PATH", "") // this machine's own site files would change verdicts
	status := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

// TestCommandLine runs the scripts in testdata/cli. "exits N ARG..." runs unstick and checks its status.
func TestCommandLine(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "../../testdata/cli",
		Setup: func(e *testscript.Env) error { e.Setenv("UNSTICK_SITE_PATH", ""); return nil },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				got := "0"
				if err := ts.Exec(binary, args[1:]...); err != nil {
					got = err.Error()[len("exit status "):]
				}
				if got != args[0] {
					ts.Fatalf("exit status %s, want %s", got, args[0])
				}
				ts.Check(checkJSON(args[1:], ts.ReadFile("stdout")))
			},
		},
	})
}
