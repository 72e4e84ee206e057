package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"unstick/playbooks"
)

// TODO site
type siteFlags struct{}

func (a *app) addSiteFlags(*cobra.Command) {}

// loadBook gives the playbooks with the site's own knowledge.
func (a *app) loadBook() (*playbooks.Book, error) {
	book, err := playbooks.Load()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errOurFault, err)
	}
	return book, nil
}

// loadDrills gives the built-in drills, and then the site's.
func (a *app) loadDrills(*playbooks.Book) ([]playbooks.Drill, error) { return playbooks.Drills() }
