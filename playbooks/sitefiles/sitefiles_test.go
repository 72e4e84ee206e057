package sitefiles

import (
	"os"
	"slices"
	"testing"
)

func TestUsualSites(t *testing.T) {
	t.Setenv("UNSTICK_SITE_PATH", "")
	_ = os.Unsetenv("UNSTICK_SITE_PATH")
	t.Setenv("HOME", "/home/a")
	for config, want := range map[string]string{"": "/home/a/.config/unstick", "relative": "/home/a/.config/unstick", "/c": "/c/unstick"} {
		t.Setenv("XDG_CONFIG_HOME", config)
		if got := Usual(); !slices.Equal(got, []string{"/etc/unstick", want}) {
			t.Errorf("XDG_CONFIG_HOME=%s: got %v", config, got)
		}
	}
}
