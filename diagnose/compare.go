package diagnose

import (
	"slices"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// Compare lists what changed in versions, settings, links and topology. What only one side could read is no change.
func Compare(book *playbooks.Book, old, now facts.Snapshot) verdict.Comparison {
	comparison := verdict.Comparison{Since: old.Now, Changes: []verdict.Change{}}
	before, after := rules.NewCase(book, old, false).Inventory(), rules.NewCase(book, now, false).Inventory()
	for _, shelf := range after {
		i := slices.IndexFunc(before, func(s rules.Shelf) bool { return s.Source == shelf.Source })
		if i < 0 {
			comparison.Unmatched = append(comparison.Unmatched, shelf.Source)
			continue
		}
		comparison.Changes = append(comparison.Changes, changes(before[i], shelf, old.Aliased || now.Aliased)...)
		before = slices.Delete(before, i, i+1)
	}
	for _, shelf := range before {
		comparison.Unmatched = append(comparison.Unmatched, shelf.Source)
	}
	return comparison
}

// changes does not compare a private value with an alias, which may be from another table.
func changes(before, after rules.Shelf, aliased bool) (found []verdict.Change) {
	earlier, later := byName(before.Traits), byName(after.Traits)
	gone := slices.DeleteFunc(slices.Clone(before.Traits), func(t rules.Trait) bool { return later[t.Name].Value != "" })
	for _, trait := range slices.Concat(after.Traits, gone) {
		old, now := earlier[trait.Name], later[trait.Name]
		inBoth := old.Value != "" && now.Value != ""
		unread, masked := !inBoth && after.Partial, inBoth && aliased && (old.Private || now.Private)
		if old.Value == now.Value || unread || masked {
			continue
		}
		found = append(found, verdict.Change{Area: after.Area, What: trait.Name, Old: old.Value, New: now.Value})
	}
	return found
}

func byName(traits []rules.Trait) map[string]rules.Trait {
	named := make(map[string]rules.Trait, len(traits))
	for _, trait := range traits {
		named[trait.Name] = trait
	}
	return named
}
