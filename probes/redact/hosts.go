package redact

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// host replaces the first label and the domain apart, so that a short name still matches its long one.
func (w rewriter) host(name string) string {
	if shaped(name, "9.9.9.9") == len(name) {
		if address, err := netip.ParseAddr(name); err == nil {
			alias, _ := w.addressIn(name, len(name), address)
			return alias
		}
	}
	if lookUp(publicHosts, name) {
		return name
	}
	short, domain, long := strings.Cut(name, ".")
	if !lookUp(publicHosts, short) {
		short = w.learn(Host, short)
	}
	if !long {
		return short
	}
	return short + "." + w.learn(Domain, domain)
}

// hosts replaces a value that names some: "gpu1:29500", "a,b", "gpu[1-4]", an address or a URL.
func (w rewriter) hosts(text string) string {
	if strings.Contains(text, "/") || strings.Contains(text, "::") || strings.Count(text, ":") > 5 && !strings.Contains(text, ",") {
		return w.text(text)
	}
	out := edits{text: text}
	for at := 0; at < len(text); at++ {
		if !is(text, at, alnum) {
			continue
		}
		end := max(at+1, wordEnd(text, at))
		if alias, size := w.hostList(text[at:], true); size > 0 {
			out.replace(at, at+size, alias)
			end = at + size
		} else if word := text[at:end]; !isAll(word, digit) || at == 0 && len(word) > len("65535") {
			out.replace(at, end, w.host(word))
		}
		at = end
	}
	return out.String()
}

// hostList replaces Slurm's "gpu[01-32,40]", and learns its members.
func (w rewriter) hostList(text string, certain bool) (string, int) {
	const spelledOut, learntAtMost = 4, 1 << 14
	open := span(text, 0, wordByte)
	if !is(text, 0, letter) || !strings.HasPrefix(text[open:], "[") {
		return "", 0
	}
	stem, tail := text[:open], strings.TrimLeft(text[open+1:], "0123456789,-")
	numbers := text[open+1 : len(text)-len(tail)]
	if !strings.HasPrefix(tail, "]") || !is(numbers, 0, digit) || !certain && !w.listsHosts(stem, numbers) {
		return "", 0
	}
	suffix := tail[1:wordEnd(tail, 1)]
	size := len(text) - len(tail) + 1 + len(suffix)
	if e := w.entries[kindedName{HostList, text[:size]}]; e != nil {
		return e.use(), size
	}
	var aliases []string
	for part := range strings.SplitSeq(numbers, ",") {
		from, to, _ := strings.Cut(part, "-")
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		for n := 0; n <= max(0, last-first) && len(aliases) < learntAtMost; n++ {
			aliases = append(aliases, w.host(fmt.Sprintf("%s%0*d%s", stem, min(len(from), maxName), first+n, suffix)))
		}
	}
	if len(aliases) > spelledOut {
		return w.alias(HostList, text[:size]), size
	}
	return strings.Join(aliases, ","), size
}

// listsHosts tells a host list from an index, a PID, and a list of ranks or devices.
func (w rewriter) listsHosts(stem, numbers string) bool {
	if !strings.ContainsAny(numbers, ",-") || w.given[stem] != nil {
		return false
	}
	first := numbers[:span(numbers, 0, digit)]
	if e := w.known.names[stem+first]; e != nil && e.Kind == Host {
		return true
	}
	ranged := strings.Contains(numbers, "-") || len(first) > 1 && first[0] == '0'
	return ranged && !isCommon(stem+first) && stem != "GPU" && stem != "ranks"
}

func (w rewriter) user(name string) string {
	if name == "root" || name == "git" || isAll(name, digit) && len(name) <= len("65535") {
		return name
	}
	return w.learn(User, name)
}

// login replaces an e-mail address, or the user@host of a prompt or of ssh.
func (w rewriter) login(c *cursor) (string, int) {
	end := wordEnd(c.text, c.end+1)
	name, host := c.word(), c.text[c.end+1:end]
	// Lustre's 10.0.0.1@o2ib, a symbol's version, an image's digest and a systemd unit are no logins.
	if !is(host, 0, alnum) || shaped(name, "9.9.9.9") > 0 || isAll(host, digit) || strings.HasPrefix(host, "0x") ||
		lookUp(notHosts, host[:span(host, 0, letter)]) || strings.HasSuffix(host, ".service") {
		return "", 0
	}
	if name == "git" { // everyone's login, and the repository follows
		alias := name + "@" + w.host(host)
		if strings.HasPrefix(c.text[end:], ":") && is(c.text, end+1, alnum) {
			repository := c.text[end+1 : pathEnd(c.text, end+1)]
			alias, end = alias+":"+w.path(repository), end+1+len(repository)
		}
		return alias, end - c.start
	}
	return w.user(name) + "@" + w.host(host), end - c.start
}

// url keeps the scheme and the port. The path of a public manual stays too.
func (w rewriter) url(c *cursor) (string, int) {
	start := c.end + len("://")
	end := start
	for is(c.text, end, pathByte|colon) || end < len(c.text) && strings.IndexByte("?&#", c.text[end]) >= 0 {
		end++
	}
	end = max(start, spanBack(c.text, end, joiner|colon))
	authority, path, _ := strings.Cut(c.text[start:end], "/")
	alias := c.text[c.start:start]
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		name, password, hasPassword := strings.Cut(authority[:at], ":")
		alias += w.user(name)
		if hasPassword {
			alias += ":" + w.text(password)
		}
		alias, authority = alias+"@", authority[at+1:]
	}
	alias += w.hosts(authority)
	switch owner, _, _ := strings.Cut(path, "/"); {
	case !strings.Contains(c.text[start:end], "/"):
	case authority != "localhost" && lookUp(publicHosts, authority) && (!lookUp(sharedHosts, authority) || lookUp(publicOwners, owner)):
		alias += "/" + w.names(path)
	default:
		alias += w.path("/" + path)
	}
	return alias, end - c.start
}

// isDomainName goes by the last label, which must not be one that ends files and Python's modules too.
func isDomainName(word string) bool {
	dot := strings.LastIndexByte(word, '.')
	if dot < 0 {
		return false
	}
	first, _, _ := strings.Cut(word, ".")
	if lookUp(sureEndings, word[dot+1:]) {
		return true
	}
	return likelyEndings[word[dot+1:]] && !packages[first] && first != "self" && (len(first) < dot || !isCommon(first)) && !strings.Contains(word[len(first):], "_")
}
