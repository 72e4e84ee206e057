package cufile

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"unstick/probes/facts"
)

// DefaultPath is read unless CUFILE_ENV_PATH_JSON is set.
const DefaultPath = "/etc/cufile.json"

// These bound the work on a file of nonsense. Each is far more than a real one has.
const maxIgnored, maxUnread, maxDenied, maxName = 20, 500, 500, 256

// Lacks reports whether a path that the file names is known not to exist, or not to be the directory that it should be.
type Lacks func(path string, directory bool) bool

// ParseConfig reads a cufile.json as libcufile 1.17 does.
func ParseConfig(source string, lacks Lacks) facts.CuFileConfig {
	r := configReader{source: source, lacks: lacks, set: map[string]value{}}
	switch root, err := parse(source); {
	case err != nil:
		r.refuse(err.at, "", err.problem, err.correction)
	case root.kind == object:
		r.section("", root)
		r.checkTogether()
	case root.kind != null && (root.kind != list || len(root.items) > 0):
		r.refuse(root.at, "", "the file does not start with {", "put the settings in { }")
	}
	if r.config.Fault != nil {
		return facts.CuFileConfig{Fault: r.config.Fault}
	}
	r.keepSettings()
	r.keepIgnored()
	return r.config
}

type configReader struct {
	source string
	lacks  Lacks
	set    map[string]value // by key
	unread []stray
	config facts.CuFileConfig
}

// stray is a value that the library never looks at.
type stray struct {
	value
	path     string
	replaced bool // by a later one of the same name
}

func (r *configReader) origin(at int) facts.CuFileOrigin {
	before := r.source[:at]
	start := strings.LastIndexAny(before, "\r\n") + 1
	line := r.source[start:]
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	if strings.Contains(line, "rdma_dc_key") {
		line = `"rdma_dc_key": ***`
	}
	number := 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
	return facts.CuFileOrigin{Line: number, Text: facts.Clean(strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")))}
}

var inSecret = regexp.MustCompile(`rdma_dc_key[^,\n]*$`)

func (r *configReader) flaw(at int, key, problem, correction string) facts.CuFileFlaw {
	// A syntax error quotes the word that it stopped at.
	if _, rest, quotes := strings.Cut(problem, " stands where "); quotes && inSecret.MatchString(r.source[max(0, at-100):at]) {
		problem = "*** stands where " + rest
	}
	return facts.CuFileFlaw{CuFileOrigin: r.origin(at), Key: key, Problem: facts.Clean(problem), Correction: correction}
}

func (r *configReader) refuse(at int, key, problem, correction string) {
	if r.config.Fault == nil {
		r.config.Fault = new(r.flaw(at, key, problem, correction))
	}
}

func (r *configReader) section(prefix string, section value) {
	last := map[string]int{}
	for i, member := range section.items {
		last[member.name] = i
	}
	for i, member := range section.items {
		name := prefix + member.name
		shape, known := keys[name]
		switch {
		case member.kind == null, r.config.Fault != nil:
		case last[member.name] != i:
			r.setAside(name, member, true)
		case strings.Contains(member.name, "."), !known && !isSection(name):
			r.setAside(name, member, false)
		case known:
			r.check(name, shape, member)
			r.set[name] = member
		case member.kind == object:
			r.section(name+".", member)
		default:
			r.refuse(member.at, name, name+" is not "+kindNames[object], "make it one")
		}
	}
}

func (r *configReader) setAside(name string, v value, replaced bool) {
	switch {
	case len(r.unread) == maxUnread, len(name) > maxName:
	case v.kind == object:
		for _, member := range v.items {
			r.setAside(name+"."+member.name, member, replaced)
		}
	default:
		r.unread = append(r.unread, stray{v, name, replaced})
	}
}

func (r *configReader) check(key string, s shape, v value) {
	if wanted := s.wants(v); wanted != "" {
		r.refuse(v.at, key, key+" must be "+wanted, "make the value "+wanted)
		return
	}
	exists := func(path string, at int) {
		if s.path != noPath && (path == "" || r.lacks(path, s.path == directory)) {
			r.refuse(at, key, fmt.Sprintf("%s names %q, which the job does not have", key, path), "remove that path, or give it to the job")
		}
	}
	if v.kind == text {
		exists(v.token, v.at)
	}
	for _, item := range v.items {
		switch {
		case s.item != nil:
			r.check(key, *s.item, item)
		case s.path == noPath, item.kind == null:
		case slices.ContainsFunc(item.items, func(addresses value) bool { return len(addresses.items) > 0 }):
			exists(item.name, item.at) // an entry of a mount table counts only with addresses
		default:
			r.check(key, shape{kind: object}, item)
		}
	}
}

// checkTogether is for the keys that bound each other.
func (r *configReader) checkTogether() {
	direct, buffer := r.set[directSize], r.set[bufferSize]
	if buffer.kind == null {
		buffer.number = defaultBufferKiB
	}
	switch raise := fmt.Sprintf("set max_direct_io_size_kb to %.0f or more", buffer.number); {
	case direct.kind == null && buffer.number > defaultBufferKiB:
		r.refuse(buffer.at, bufferSize, bufferSize+" is above 1024 while max_direct_io_size_kb is not set", raise)
	case direct.kind != null && direct.number < buffer.number:
		r.refuse(direct.at, directSize, fmt.Sprintf("%s is below per_buffer_cache_size_kb, which is %.0f", directSize, buffer.number), raise)
	}
	counts := r.set[slabCounts]
	if sizes := cmp.Or(len(r.set[slabSizes].items), defaultSlabs); len(counts.items) > 0 && len(counts.items) != sizes {
		r.refuse(counts.at, slabCounts, fmt.Sprintf("%s must have %d entries, one for each slab size", slabCounts, sizes), "give each size one count")
	}
}

func (r *configReader) keepSettings() {
	r.config.Switches, r.config.PinnedLimitKiB = map[string]facts.CuFileSwitch{}, uint64(r.set[pinnedSize].number)
	for _, key := range slices.Sorted(maps.Keys(r.set)) {
		v, dot := r.set[key], strings.LastIndex(key, ".")
		switch section, name := key[:dot], key[dot+1:]; {
		case v.kind == boolean:
			r.config.Switches[key] = facts.CuFileSwitch{CuFileOrigin: r.origin(v.at), On: v.token == "true"}
		case len(v.items) > 0 && (name == "rdma_dev_addr_list" || name == "mount_table"):
			r.config.Addressed = append(r.config.Addressed, section)
		case section == "denylist":
			for _, item := range v.items[:min(len(v.items), maxDenied)] {
				r.config.Denied = append(r.config.Denied, facts.CuFileDeny{CuFileOrigin: r.origin(item.at), List: name, Entry: facts.Path(facts.Clean(item.token))})
			}
		}
	}
}

// keepIgnored names the strays that were meant for a key, and would have changed it.
func (r *configReader) keepIgnored() {
	for _, s := range r.unread {
		if key := meant(s.path); key != "" && len(r.config.Ignored) < maxIgnored && r.wouldChange(key, s.value) {
			problem, correction := s.whyUnread(key)
			r.config.Ignored = append(r.config.Ignored, r.flaw(s.at, key, s.path+problem, correction))
		}
	}
}

func (r *configReader) wouldChange(key string, v value) bool {
	switch inForce, set := r.set[key]; {
	case v.kind == list:
		return len(v.items) > 0
	case set:
		return inForce.token != v.token
	case v.kind == boolean:
		return (v.token == "true") != slices.Contains(onByDefault, key)
	}
	return true
}

func (s stray) whyUnread(key string) (problem, correction string) {
	switch {
	case s.replaced:
		return " is lost, since a later key or section has the same name", "join the two"
	case s.path == key:
		return " is ignored, since a key may not hold dots", "write each part as a section in { }"
	}
	return " is ignored, since cuFile reads " + key, "move the setting to " + key
}

// ApplyVariables lets the CUFILE_ variables outrank the file, as far as the library heeds them.
func ApplyVariables(config *facts.CuFileConfig, env map[string]string, library facts.Version) {
	if config.Switches == nil {
		config.Switches = map[string]facts.CuFileSwitch{}
	}
	for _, v := range []struct{ name, key string }{
		{"CUFILE_FORCE_COMPAT_MODE", facts.CuFileForceCompat}, {"CUFILE_USE_PCIP2PDMA", facts.CuFileP2PDMA}, {"CUFILE_ALLOW_COMPAT_MODE", facts.CuFileAllowCompat},
	} {
		setting := strings.ToLower(env[v.name])
		origin := facts.CuFileOrigin{Variable: v.name, Text: v.name + "=" + env[v.name]}
		ignore := func(why, correction string) {
			config.Ignored = append(config.Ignored, facts.CuFileFlaw{CuFileOrigin: origin, Key: v.key, Problem: origin.Text + " is ignored" + why, Correction: correction})
		}
		switch {
		case setting == "":
		case v.key == facts.CuFileAllowCompat && library.Since(1, 17):
			if (setting == "true") != config.FallsBack() {
				ignore(" by libcufile from 1.17 on", "set "+v.key+" in cufile.json instead")
			}
		case setting == "true", setting == "false":
			config.Switches[v.key] = facts.CuFileSwitch{CuFileOrigin: origin, On: setting == "true"}
		default:
			ignore(", since it is neither true nor false", "set "+v.name+" to true or false")
		}
	}
}
