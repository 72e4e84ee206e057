package logs

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
)

// filesAt gives the plain files that a scan of the path would open, and opens none of them.
func filesAt(ctx context.Context, root string) iter.Seq2[string, fs.FileInfo] {
	return func(yield func(string, fs.FileInfo) bool) {
		visited := map[string]bool{}
		for paths, seen := []string{root}, 0; len(paths) > 0 && seen < maxFiles && ctx.Err() == nil; seen++ {
			path := paths[0]
			paths = paths[1:]
			switch info, err := os.Stat(path); {
			case err != nil:
			case info.Mode().IsRegular():
				if !yield(path, info) {
					return
				}
			case info.IsDir():
				if resolved, _ := filepath.EvalSymlinks(path); !visited[resolved] {
					visited[resolved] = true
					entries, _ := os.ReadDir(path)
					for _, entry := range entries {
						paths = append(paths, filepath.Join(path, entry.Name()))
					}
				}
			}
		}
	}
}
