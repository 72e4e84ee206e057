package redact

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// location replaces a Path, which may also be a mount's source or a list of folders.
func (w rewriter) location(text string) string {
	if strings.Contains(text, "://") {
		return w.text(text)
	}
	if server, share, found := strings.Cut(strings.TrimPrefix(text, "//"), "/"); found && strings.HasPrefix(text, "//") {
		return "//" + w.hosts(server) + w.path("/"+share)
	}
	if server, export, found := strings.Cut(text, ":/"); found && !strings.Contains(server, "/") && !isFileName(server) {
		if strings.Contains(server, "@") {
			return w.text(server) + ":" + w.path("/"+export)
		}
		return w.hosts(server) + ":" + w.path("/"+export)
	}
	paths := strings.Split(text, ":")
	for i := range paths {
		paths[i] = w.path(paths[i])
	}
	return strings.Join(paths, ":")
}

// command takes every argument for a path, since any may name a script, a module or a run.
func (w rewriter) command(line string) string {
	words := strings.Split(w.text(line), " ")
	w.original = false
	for i, word := range words {
		flag, value, assigns := strings.Cut(word, "=")
		switch {
		case assigns:
			words[i] = flag + "=" + w.argument(value)
		case !strings.HasPrefix(word, "-"):
			words[i] = w.argument(word)
		}
	}
	return strings.Join(words, " ")
}

func (w rewriter) argument(word string) string {
	if first, _, _ := strings.Cut(word, "."); packages[first] || strings.Contains(word, ":") {
		return word
	}
	if !strings.Contains(word, "/") {
		w.learnStem(word)
	}
	return w.path(word)
}

func (w rewriter) learnStem(name string) {
	if stem, _ := splitName(name); !w.isGeneric(name) && !isLibrary(name) && !isSource(name) && !publicFiles[name] {
		w.learn(Path, stem)
	}
}

// startsPath is true at "/data", "~/data" and "../data", and not at the slash of "GB/s".
func startsPath(text string, at int) bool {
	if b := text[at]; b != '/' && b != '~' && b != '.' {
		return false
	}
	slash := at
	for slash < len(text) && slash < at+2 && (text[slash] == '.' || text[slash] == '~') {
		slash++
	}
	return strings.HasPrefix(text[slash:], "/") && is(text, slash+1, pathByte) && !is(text, at-1, alnum) && (at == 0 || !strings.ContainsAny(text[at-1:at], ")<"))
}

func pathEnd(text string, start int) int {
	const longestPath = 4096
	end := span(text[:min(len(text), start+longestPath)], start, pathByte)
	return start + len(strings.TrimRight(strings.TrimSuffix(text[start:end], "…"), ".="))
}

func (w rewriter) pathAt(c *cursor) (string, int) {
	end := pathEnd(c.text, c.start)
	// Only quotes show that a space belongs to a path.
	if before := c.before(); strings.HasSuffix(before, `"`) || strings.HasSuffix(before, "'") {
		inside, _, closed := strings.Cut(c.text[c.start:min(len(c.text), c.start+2*maxName)], before[len(before)-1:])
		if closed && !strings.ContainsAny(inside, ":,\n") && !strings.Contains(inside, " -") {
			end = c.start + len(inside)
		}
	}
	if text := c.text[c.start:end]; strings.HasPrefix(text, "//") && !strings.HasSuffix(c.before(), ":") && isUnusual(text[2:wordEnd(text, 2)]) {
		return w.location(text), end - c.start
	}
	return w.path(c.text[c.start:end]), end - c.start
}

// relativePath tells "runs/a/last.pt" from "NET/IB/0" and "send/recv".
func (w rewriter) relativePath(c *cursor) (string, int) {
	if strings.HasSuffix(c.gap, "/") && c.previous != "" { // the whole was judged at its first word
		return "", 0
	}
	text := c.text[c.start:pathEnd(c.text, c.start)]
	first, rest, _ := strings.Cut(text, "/")
	switch e := w.known.names[first]; {
	case first == "pod" || first == "pods": // kubectl's prefix
		pod, _, found := strings.Cut(rest, "/")
		if !isUnusual(pod) && !found {
			return "", 0
		}
		return first + "/" + w.host(pod) + w.path(rest[len(pod):]), len(text)
	case isDomainName(first): // an image, or a URL without its scheme
		if lookUp(publicHosts, first) && !lookUp(sharedHosts, first) {
			return first + "/" + w.names(rest), len(text)
		}
		return w.host(first) + "/" + w.path(rest), len(text)
	case isFileName(path.Base(text)), isSource(text), e != nil && e.Kind == Path, cueOf(c.previous) == pathName && strings.Contains(c.gap, "="),
		strings.HasSuffix(c.text[:c.start-len(c.gap)-len(c.previous)], "--") && hasAny(first, lower):
		return w.path(text), len(text)
	}
	return "", 0
}

// path replaces each private part by itself, so that one path is inside another exactly when their aliases are.
func (w rewriter) path(text string) string {
	if link := shaped(text, "/proc/9/root/"); link > 0 {
		return text[:link-1] + w.path(text[link-1:])
	}
	parts := strings.Split(text, "/")
	public := slices.ContainsFunc(systemFolders, func(folder string) bool { return strings.HasPrefix(text, folder) }) &&
		!slices.ContainsFunc(sitesFolders, func(folder string) bool { return strings.HasPrefix(text, folder) })
	previous, source := "", isSource(text) || strings.HasSuffix(text, ".py")
	for i, part := range parts {
		last := i == len(parts)-1
		switch {
		case previous == "site-packages" || previous == "dist-packages":
			public = packages[strings.ToLower(part[:span(part, 0, alnum)])] || packages[part]
		case source && shaped(previous, "python9.9") > 0, source && !last && packages[part] && (i == 0 || packageFolders[parts[i+1]]):
			public = true
		}
		switch {
		case part == "", previous == "shm" && strings.HasPrefix(part, "nccl-"):
		case public:
			terms := w
			terms.termsOnly = !strings.HasPrefix(text, "/proc/") && w.entries[kindedName{User, part}] == nil
			parts[i] = terms.names(part)
		case homes[previous] && (i < 2 || !homes[parts[i-2]]) && is(part, 0, alnum) && !isFileName(part) && !notUsers[part] && len(part) > 1,
			len(part) == 2 && w.entries[kindedName{User, part}] != nil: // initials
			parts[i] = w.user(part)
		// In a log, a source file with a relative path is nearly always NCCL's or a driver's.
		case last && (i > 0 && isLibrary(part) || parts[0] == "" && isSource(part)):
			parts[i] = w.builtFile(part)
		default:
			// A plain word in a file's name is too likely to turn up in a sentence.
			if stem, _ := splitName(part); w.learnsPaths && len(stem) > 3 && (!last || !isAll(stem, letter)) {
				w.learnStem(part)
			}
			parts[i] = w.part(part)
		}
		previous = part
	}
	return strings.Join(parts, "/")
}

// part replaces the name of one file or folder.
func (w rewriter) part(name string) string {
	stem, ending := splitName(name)
	if e := w.entries[kindedName{Path, stem}]; e != nil && w.known.names[stem] == nil && !isSource(name) && !publicFiles[name] {
		return e.use() + ending
	}
	switch {
	case publicFiles[name], strings.HasPrefix(name, "<") && !strings.Contains(name, "@"):
		return name
	case isLibrary(name), isSource(name), w.isGeneric(name):
		return w.names(name)
	}
	return w.alias(Path, stem) + ending
}

// builtFile replaces the private words in the name of a library or a source file. The rest tells the rules what it is.
func (w rewriter) builtFile(name string) string {
	lib, stem := "", name[:strings.IndexByte(name, '.')]
	ending := name[len(stem):]
	if rest, found := strings.CutPrefix(stem, "lib"); found {
		lib, stem = "lib", rest
	}
	return lib + nameWord.ReplaceAllStringFunc(stem, func(word string) string {
		if libraryWords[word] || w.isGeneric(word) {
			return w.names(word)
		}
		return w.alias(Path, word)
	}) + w.names(ending)
}

var nameWord = regexp.MustCompile(`[^-_+]+`)

// splitName sets apart what stays of a private name: its extensions, and the rank or number before them.
func splitName(name string) (stem, ending string) {
	stem = name
	for ext := path.Ext(stem); len(ext) > 1 && len(ext) < len(stem) && (extensions[ext[1:]] || isAll(ext[1:], digit)); ext = path.Ext(stem) {
		stem = stem[:len(stem)-len(ext)]
	}
	if number := spanBack(stem, len(stem), digit); number < len(stem) && number > 1 && is(stem, number-1, joiner) {
		stem = stem[:number-1]
	}
	// A rank counts wherever it stands.
	if at := strings.LastIndex(string(appendLower(nil, name)), "rank"); at > 1 && at < len(stem) && is(name, at-1, joiner) {
		number := span(name, at+len("rank"), joiner)
		if end := span(name, number, digit); end > number && !is(name, end, letter) {
			if end >= len(stem) {
				return name[:at-1], name[at-1:]
			}
			return name[:at-1] + stem[end:], name[at-1:end] + name[len(stem):]
		}
	}
	return stem, name[len(stem):]
}

// isGeneric is true of a name that has only common words, numbers, and names that have aliases of their own.
func (w rewriter) isGeneric(name string) bool {
	for at := 0; at < len(name); {
		if !is(name, at, alnum) {
			if name[at] >= 0x80 {
				return false
			}
			at++
			continue
		}
		end := span(name, at, alnum)
		if e, size := w.known.find(name[at:]); e != nil {
			end = at + size
		} else if _, size := w.identifier(name[at:]); size > 0 {
			end = at + size
		} else if !isCommon(name[at:end]) && !extensions[name[at:end]] {
			return false
		}
		at = end
	}
	return true
}

func isFileName(name string) bool {
	ext := path.Ext(name)
	if len(ext) > 1 && isAll(ext[1:], digit) {
		name = strings.TrimSuffix(name, ext)
		ext = path.Ext(name)
	}
	first, _, _ := strings.Cut(name, ".")
	return len(ext) > 1 && len(ext) < len(name) && extensions[ext[1:]] && first != "self" && !packages[first]
}

// isSource is true of C, C++ and CUDA files.
func isSource(name string) bool { return sourceExtensions[path.Ext(name)] }

func isLibrary(name string) bool {
	return strings.HasSuffix(name, ".so") || strings.Contains(name, ".so.") || strings.HasSuffix(name, ".ko")
}
