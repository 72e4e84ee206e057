package main

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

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
