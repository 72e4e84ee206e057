package cluster

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// TestMain makes the test binary a node's unstick. It probes nothing: the labs run the real agent.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case HelloCommand:
		fmt.Println(hello())
	case AgentCommand:
		standInAgent(filepath.Join(os.Getenv("NODES"), os.Getenv("NODE")))
	default:
		m.Run()
	}
}

// standInAgent has a clock that is an hour ahead, and answers with the text of a file.
func standInAgent(file string) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var q question
		_ = json.Unmarshal(lines.Bytes(), &q)
		switch {
		case q.Probe != nil:
			text, _ := os.ReadFile(file + ".json")
			fmt.Printf("%s\n", text)
		case q.RAS != nil:
			_ = os.WriteFile(file+".asked", nil, 0o600)
			fmt.Println(`{"ras":{"state":"ok","samples":[{"value":{"report":{"running":1}}}]}}`)
		default:
			_ = json.NewEncoder(os.Stdout).Encode(clockReading{time.Now().Add(time.Hour)})
		}
	}
}

// standInSSH puts an ssh on PATH that runs its command here. The file HOST.login in the folder runs first, as an rc file does.
func standInSSH(t *testing.T, files map[string]string) (folder string) {
	t.Helper()
	folder = t.TempDir()
	writeProgram(t, folder+"/ssh", `[ "$1" = -V ] && exit
while [ "$1" != -- ]; do shift; done
export NODE=$2
[ -f "$NODES/$NODE.login" ] && . "$NODES/$NODE.login"
exec ${LOGIN_SHELL:-sh} -c "$3"`)
	for name, text := range files {
		writeFile(t, filepath.Join(folder, name), strings.ReplaceAll(text, "$HERE", folder))
	}
	t.Setenv("NODES", folder)
	t.Setenv("PATH", folder+":/usr/bin:/bin")
	return folder
}

func writeProgram(t *testing.T, path, script string) {
	t.Helper()
	writeFile(t, path, "#!/bin/sh\n"+script+"\n")
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

func sshTo(t *testing.T, hosts string) *SSH {
	t.Helper()
	launcher, err := NewSSH(hosts)
	if err != nil {
		t.Fatal(err)
	}
	return launcher
}
