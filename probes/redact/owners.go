package redact

import (
	"net/url"
	"strings"
)

// announced gives the role of a word that a tool's own wording shows to be a name, however plain the word is.
func announced(c *cursor) role {
	lead := c.text[:c.start-len(c.gap)]
	quoted := (c.gap == ` "` || c.gap == " '" || c.gap == ` \"`) && strings.HasPrefix(c.after(), c.gap[1:])
	switch {
	case quoted && lookUp(quotedKinds, c.previous) != prose:
		if !lookUp(noValues, c.word()) {
			return lookUp(quotedKinds, c.previous)
		}
	case c.previous == "host" && c.gap == " " && shaped(c.after(), " port 9") > 0 && hasAny(c.word(), letter): // ssh
		return hostName
	case c.gap == " " && hasAny(c.word(), letter) && launcherNames(lead, c.after()) != prose:
		return launcherNames(lead, c.after())
	case c.gap == ":" && strings.HasSuffix(strings.TrimSuffix(lead, ":"+c.previous), ":serviceaccount"), c.gap == ":" && c.previous == "serviceaccount":
		return jobName // a namespace, and then an account in it
	case c.gap == ": " && strings.HasSuffix(lead, "logged in as"): // wandb
		return userName
	case c.gap == " (" && strings.HasSuffix(strings.TrimSuffix(lead, c.previous), "logged in as: "): // and its team
		return jobName
	case c.gap == "(" && isAll(c.previous, digit) && strings.HasPrefix(c.after(), ")"): // id
		key := strings.TrimSuffix(lead, c.previous)
		if strings.HasSuffix(key, "uid=") || strings.HasSuffix(key, "gid=") || strings.HasSuffix(key, "groups=") {
			return userName
		}
	case c.previous == "projects" && c.gap == "/" && strings.HasPrefix(c.after(), "/"): // Google Cloud
		return jobName
	}
	return prose
}

// launcherWording is what stands around a name in the failures of ssh, pam_slurm_adopt and kubectl. The name may be
// one that only their configuration has, such as a jump host's.
var launcherWording = []struct {
	before, after string
	role          role
}{
	{"resolve hostname", ": ", hostName}, {"Connection to", " closed", hostName}, {"Timeout, server", " not responding", hostName},
	{"tcp: lookup", " on ", hostName}, {"tcp: lookup", ": ", hostName}, {"denied: user", " (uid=", userName},
}

func launcherNames(lead, after string) role {
	for _, wording := range launcherWording {
		if strings.HasPrefix(after, wording.after) && strings.HasSuffix(lead, wording.before) {
			return wording.role
		}
	}
	return prose
}

// quotedKinds come before a name in quotes, in the messages of Kubernetes and torchrun.
var quotedKinds = map[string]role{
	"pod": hostName, "pods": hostName, "nodes": hostName, "namespace": jobName, "namespaces": jobName, "container": jobName, "rendezvous": jobName,
}

// arn replaces the account and the resource of "arn:aws:iam::123456789012:user/alan".
func (w rewriter) arn(text string) (string, int) {
	const account, resource = 4, 5
	text = text[:spanBack(text, span(text, 0, pathByte|colon), joiner|colon)]
	fields := strings.SplitN(text, ":", resource+1)
	if len(fields) <= resource {
		return "", 0
	}
	fields[account], fields[resource] = w.learn(ID, fields[account]), w.location(fields[resource])
	return strings.Join(fields, ":"), len(text)
}

// escapedPath replaces "%2Fhome%2Falan" and `C:\Users\alan`, which text begins with.
func (w rewriter) escapedPath(text, slash string) (string, int) {
	end := pathEnd(text, 0)
	for slash[0] == '\\' && strings.HasPrefix(text[end:], slash) && is(text, end+len(slash), pathByte) {
		end = max(end+len(slash), pathEnd(text, end+len(slash)))
	}
	plain := strings.ReplaceAll(text[:end], slash, "/")
	if decoded, err := url.PathUnescape(plain); err == nil && !strings.ContainsFunc(decoded, func(r rune) bool { return r <= ' ' || r > '~' }) {
		plain = decoded
	}
	if alias := w.path(plain); alias != plain {
		return strings.ReplaceAll(alias, "/", slash), end
	}
	return text[:end], end
}

// gluedPath replaces a path that begins within a word, or whose slashes are written in another way.
func (w rewriter) gluedPath(c *cursor) (string, int) {
	word, after := c.word(), c.after()
	switch {
	case (word == "I" || word == "L") && strings.HasSuffix(c.gap, " -") && strings.HasPrefix(after, "/"): // a compiler's flags
		end := pathEnd(c.text, c.end)
		return word + w.path(c.text[c.end:end]), end - c.start
	case len(word) == 1 && is(word, 0, upper) && strings.HasPrefix(after, `:\`):
		slash := `\`
		if strings.HasPrefix(after, `:\\`) {
			slash = `\\`
		}
		if strings.HasPrefix(after, `:\n`) { // the end of a line, in JSON
			break
		}
		alias, size := w.escapedPath(after[1:], slash)
		return word + ":" + alias, len("C:") + size
	case strings.HasSuffix(c.gap, "%") && (strings.HasPrefix(word, "2F") || strings.HasPrefix(word, "2f")):
		slash := "%" + word[:2]
		if alias, size := w.escapedPath(c.text[c.start-1:], slash); strings.HasPrefix(alias, slash) {
			return alias[1:], size - 1
		}
	}
	return "", 0
}
