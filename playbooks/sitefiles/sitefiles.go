// Package sitefiles finds and reads a site's own files, and gives up on a folder that does not answer.
package sitefiles

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"unstick/playbooks"
	"unstick/probes/host"
)

const (
	// usualPatience is for one folder. A home folder is often on the very file server that has hung the job.
	usualPatience = time.Second
	// askedPatience is for what the user cannot do without.
	askedPatience = 5 * time.Second
	maxSiteFiles  = 100
)

// Usual lists the folders that are read without being named.
func Usual() []string {
	list, replaced := os.LookupEnv("UNSTICK_SITE_PATH")
	config := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(config) {
		config = filepath.Join(os.Getenv("HOME"), ".config")
	}
	switch {
	case replaced:
		return slices.DeleteFunc(filepath.SplitList(list), func(dir string) bool { return dir == "" })
	case !filepath.IsAbs(config):
		return []string{"/etc/unstick"}
	}
	return []string{"/etc/unstick", filepath.Join(config, "unstick")}
}

// Read gives the files of all the folders in order, and the names of those that were asked for.
func Read(usual, asked []string) (sources []playbooks.SiteSource, named []string) {
	var seen []fs.FileInfo // beside sources, so that a file which is reached twice counts once, in its later place
	for i, dir := range slices.Concat(usual, asked) {
		isAsked, patience := i >= len(usual), usualPatience
		if isAsked {
			patience = askedPatience
		}
		files, err := host.Within(patience, func() ([]siteFile, error) { return readSiteFolder(dir, isAsked) })
		if errors.Is(err, context.DeadlineExceeded) {
			err = errors.New("no answer in " + patience.String() + ": its file system may be hung. --no-site passes over it")
		}
		if err != nil {
			files = []siteFile{{SiteSource: playbooks.SiteSource{Name: dir, Err: withoutPath(err)}}}
		}
		for _, file := range files {
			if at := slices.IndexFunc(seen, func(old fs.FileInfo) bool { return os.SameFile(old, file.info) }); at >= 0 {
				sources, seen = slices.Delete(sources, at, at+1), slices.Delete(seen, at, at+1)
			}
			sources, seen = append(sources, file.SiteSource), append(seen, file.info)
			if isAsked {
				named = append(named, file.Name)
			}
		}
	}
	return sources, named
}

type siteFile struct {
	playbooks.SiteSource
	info fs.FileInfo // nil if it is not there
}

// readSiteFolder also takes a single file.
func readSiteFolder(dir string, asked bool) (files []siteFile, err error) {
	info, err := os.Stat(dir)
	switch {
	case err != nil && !asked && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR)):
		return nil, nil // behind another user's home, there is no sign that it exists
	case err != nil:
		return nil, err
	case !info.IsDir():
		return []siteFile{readSiteFile(dir)}, nil
	}
	names, err := host.Names(dir)
	names = slices.DeleteFunc(names, func(name string) bool {
		return strings.HasPrefix(name, ".") || filepath.Ext(name) != ".yaml" && filepath.Ext(name) != ".yml"
	})
	switch slices.Sort(names); {
	case err != nil:
		return nil, err
	case len(names) > maxSiteFiles:
		return nil, errors.New("it has more than 100 YAML files: give the site files a folder of their own")
	case len(names) == 0 && asked:
		return nil, errors.New("it has no *.yaml file: begin one with unstick site --example")
	}
	for _, name := range names {
		files = append(files, readSiteFile(filepath.Join(dir, name)))
	}
	return files, nil
}

func readSiteFile(path string) siteFile {
	text, err := host.Head(path, playbooks.MaxSiteFile+1)
	info, _ := os.Stat(path)
	return siteFile{playbooks.SiteSource{Name: path, Text: text, Err: withoutPath(err), Folder: siteFolder(filepath.Dir(path))}, info}
}

func withoutPath(err error) error {
	if failed := (*fs.PathError)(nil); errors.As(err, &failed) {
		return failed.Err
	}
	return err
}

// siteFolder opens only plain files, and follows no link out of the folder.
type siteFolder string

func (dir siteFolder) Open(name string) (fs.File, error) {
	return host.Within(askedPatience, func() (fs.File, error) {
		root, err := os.OpenRoot(string(dir))
		if err != nil {
			return nil, err
		}
		defer func() { _ = root.Close() }()
		if info, err := root.Stat(name); err == nil && !info.Mode().IsRegular() {
			return nil, &fs.PathError{Op: "open", Path: name, Err: host.ErrNotRegular}
		}
		return root.Open(name)
	})
}
