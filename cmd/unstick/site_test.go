package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// The site files of the machine that runs the tests must not change them.
func init() { _ = os.Setenv("UNSTICK_SITE_PATH", "") }

func TestSiteScriptFollowsTheDocs(t *testing.T) {
	page, err := os.ReadFile("../../docs/site.md")
	if err != nil {
		t.Fatal(err)
	}
	script, err := txtar.ParseFile("../../testdata/cli/site.txtar")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(page), "```yaml\n"+string(script.Files[0].Data)+"```\n") {
		t.Errorf("%s is not the YAML of the docs", script.Files[0].Name)
	}
}

func TestUsualSites(t *testing.T) {
	t.Setenv("UNSTICK_SITE_PATH", "")
	_ = os.Unsetenv("UNSTICK_SITE_PATH")
	t.Setenv("HOME", "/home/a")
	for config, want := range map[string]string{"": "/home/a/.config/unstick", "relative": "/home/a/.config/unstick", "/c": "/c/unstick"} {
		t.Setenv("XDG_CONFIG_HOME", config)
		if got := new(app).usualSites(); !slices.Equal(got, []string{"/etc/unstick", want}) {
			t.Errorf("XDG_CONFIG_HOME=%s: got %v", config, got)
		}
	}
}
