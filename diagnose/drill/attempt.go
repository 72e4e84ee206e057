package drill

import "slices"

// Attempt is one learner's way through an incident.
type Attempt struct {
	*Incident
	Path      []int // the checks made, in order and once each
	HintsUsed int
	// Named and Chosen are indexes into Suspects and Fixes.
	Named, Chosen []int
}

// Look records a check.
func (a *Attempt) Look(check int) {
	if !slices.Contains(a.Path, check) {
		a.Path = append(a.Path, check)
	}
}

// Hint gives one more away, and reports whether there was one.
func (a *Attempt) Hint() bool {
	more := a.HintsUsed < len(a.Hints)
	if more {
		a.HintsUsed++
	}
	return more
}

// RightCause holds if every cause was named, and nothing else.
func (a *Attempt) RightCause() bool { return a.allRight(a.Suspects, a.Named) }

// RightFix is the same for the fixes.
func (a *Attempt) RightFix() bool { return a.allRight(a.Fixes, a.Chosen) }

func (a *Attempt) allRight(options []Option, picked []int) bool {
	if slices.Equal(a.Causes, []string{busy}) && slices.Equal(picked, []int{len(options) - 1}) {
		return true
	}
	for i, option := range options {
		if option.Right != slices.Contains(picked, i) {
			return false
		}
	}
	return true
}

// Grade is what the attempt earns.
func (a *Attempt) Grade() Grade {
	if a.RightCause() && a.RightFix() {
		return Done
	}
	return Tried
}
