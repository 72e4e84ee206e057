package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/tui"
)

func (a *app) demo(cmd *cobra.Command, args []string) error {
	if err := a.checkFlags(nil); err != nil {
		return err
	}
	book, err := a.loadBook()
	if err != nil {
		return err
	}
	incidents, err := playbooks.Incidents()
	if err != nil {
		return fmt.Errorf("%w: %w", errOurFault, err)
	}
	interactive := a.canBeInteractive(cmd, nil)
	options := tui.Options{Book: book}
	var names []string
	for _, incident := range incidents {
		names = append(names, incident.Name)
		options.Demos = append(options.Demos, tui.Demo{Name: incident.Name, Story: incident.Story, Symptom: incident.Symptom, Source: replay{incident, interactive && !a.guided && !a.plain}})
	}
	if len(args) == 1 {
		if options.Demo = slices.Index(names, args[0]); options.Demo < 0 {
			return fmt.Errorf("no incident is called %q: use one of %s", args[0], strings.Join(names, ", "))
		}
	}
	options.Source, a.symptom = options.Demos[options.Demo].Source, cmp.Or(a.symptom, options.Demos[options.Demo].Symptom)
	if err := a.walk(cmd, options, interactive); err != nil {
		return err
	}
	a.status = 0 // the fault is not the user's, and "go run" would report it as a failure
	return nil
}

func demoHelp(usual func(*cobra.Command, []string)) func(*cobra.Command, []string) {
	return func(cmd *cobra.Command, args []string) {
		cmd.Long = "Walk through an incident. All but the simulated one were recorded from the real NCCL.\n\nIncidents:"
		incidents, _ := playbooks.Incidents() // the command itself reports a failure
		for _, incident := range incidents {
			cmd.Long += fmt.Sprintf("\n  %-14s %s", incident.Name, incident.Story)
		}
		usual(cmd, args)
	}
}

// replay feeds a recording to the real engine.
type replay struct {
	incident playbooks.Incident
	paced    bool // at the speed at which the facts arrived
}

func (r replay) Collect(ctx context.Context, _ int, send func(facts.Snapshot)) error {
	var last time.Time
	for update, err := range r.incident.Updates() {
		if err != nil {
			return fmt.Errorf("%w: %w", errOurFault, err)
		}
		if r.paced && !last.IsZero() {
			select {
			case <-time.After(update.Now.Sub(last)):
			case <-ctx.Done():
				return nil
			}
		}
		last = update.Now
		send(update)
	}
	return nil
}

func (replay) Excerpt(context.Context, facts.LogFile, int) (facts.Excerpt, error) {
	return facts.Excerpt{}, errors.New("a recording holds only excerpts")
}
