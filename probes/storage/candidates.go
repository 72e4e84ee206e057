package storage

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const maxCandidates = 6

var (
	systemDirs = []string{"/boot", "/dev", "/etc", "/proc", "/run", "/snap", "/sys", "/usr", "/var/lib", "/var/log", "/var/snap"}
	dataWords  = regexp.MustCompile(`(?i)ckpt|checkpoint|scratch|raid|nvme|data|local`)
)

// candidates lists each file system once, those first that look like a place for checkpoints.
func (t table) candidates() (points []facts.Path) {
	type candidate struct {
		*host.Mount
		score int
	}
	var all []candidate
	for i := range t {
		mount := &t[i]
		local := slices.Contains([]string{"ext4", "xfs", "btrfs", "zfs"}, mount.Type)
		if !local && !mount.Remote() || slices.ContainsFunc(systemDirs, func(dir string) bool { return within(mount.Point, dir) }) {
			continue
		}
		score := scoreOf(dataWords.MatchString(mount.Point), strings.HasPrefix(mount.Own, "rw"), mount.Point != "/" && !within(mount.Point, "/home"),
			transportOf(mount) != "" || strings.HasPrefix(mount.Source, "/dev/nvme") || strings.HasPrefix(mount.Source, "/dev/md"))
		all = append(all, candidate{mount, score})
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Or(b.score-a.score, len(a.Point)-len(b.Point)) })
	seen := map[string]bool{}
	for _, c := range all {
		if point := cleanPath(c.Point); len(points) < maxCandidates && !seen[c.Device] && !slices.Contains(points, point) {
			seen[c.Device], points = true, append(points, point)
		}
	}
	return points
}

// scoreOf ranks by signs, of which each outweighs all that follow it.
func scoreOf(signs ...bool) (score int) {
	for _, sign := range signs {
		score *= 2
		if sign {
			score++
		}
	}
	return score
}
