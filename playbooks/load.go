package playbooks

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"
)

//go:embed trees fleet causes messages dictation weights incidents
var embedded embed.FS

// LoadFS reads trees/, fleet/, causes/, messages/, dictation/ and weights/.
func LoadFS(fsys fs.FS) (*Book, error) {
	var book Book
	var err error
	if book.Trees, err = readLists[Tree](fsys, "trees/*.yaml"); err != nil {
		return nil, err
	}
	if book.Fleet, err = readLists[Step](fsys, "fleet/*.yaml"); err != nil {
		return nil, err
	}
	if book.Causes, err = readLists[Cause](fsys, "causes/*.yaml"); err != nil {
		return nil, err
	}
	if book.Messages, err = readLists[Signature](fsys, "messages/*.yaml"); err != nil {
		return nil, err
	}
	if book.Prompts, err = readLists[Prompt](fsys, "dictation/*.yaml"); err != nil {
		return nil, err
	}
	if book.Weights, err = readLists[Weights](fsys, "weights/*.yaml"); err != nil {
		return nil, err
	}
	for _, cause := range book.Causes {
		for i := range cause.Signatures {
			cause.Signatures[i].Cause = cause.ID
		}
	}
	for _, tree := range book.Trees {
		for i, step := range tree.Steps {
			tree.Steps[i] = book.resolveLike(step)
		}
	}
	return &book, nil
}

// resolveLike fills a step in from the one that it is like, if there is one.
func (b *Book) resolveLike(step Step) Step {
	from, id := &b.Trees[0], step.Like
	if symptom, rest, named := strings.Cut(id, " "); named {
		from, id = cmp.Or(b.Tree(symptom), &Tree{}), rest
	}
	model := find(from.Steps, func(s Step) bool { return s.ID == id })
	if model == nil {
		return step
	}
	filled := *model
	filled.Like = from.Symptom + " " + id
	filled.ID, filled.Next, filled.Branches = step.ID, step.Next, step.Branches
	filled.Title, filled.Rule = cmp.Or(step.Title, model.Title), cmp.Or(step.Rule, model.Rule)
	return filled
}

func readLists[T any](fsys fs.FS, pattern string) ([]T, error) {
	names, err := fs.Glob(fsys, pattern)
	if err != nil {
		return nil, err
	}
	lists := make([][]T, len(names))
	var group errgroup.Group
	for i, name := range names {
		group.Go(func() error {
			file, err := fsys.Open(name)
			if err != nil {
				return err
			}
			defer file.Close()
			decoder := yaml.NewDecoder(file)
			decoder.KnownFields(true)
			if err := decoder.Decode(&lists[i]); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
	}
	err = group.Wait()
	return slices.Concat(lists...), err
}
