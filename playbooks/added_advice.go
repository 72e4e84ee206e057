package playbooks

import "slices"

// SiteGave reports whether a piece of a cause's advice is there because of a site file.
func (b *Book) SiteGave(cause string, advice Advice) bool {
	if b.Site == nil {
		return false
	}
	builtIn := b.Site.base.Cause(cause)
	return builtIn == nil || !slices.ContainsFunc(builtIn.Advice, func(a Advice) bool { return a.Text == advice.Text })
}
