package redact

import (
	"reflect"
	"strings"

	"unstick/probes/facts"
)

// role is what a string stands for.
type role uint8

const (
	prose role = iota
	// term is a word of unstick's, the kernel's or a library's. A host or folder that is called by it does not change it.
	term
	hostName
	userName
	pathName
	hardwareName
	containerID
	commandLine
	jobName
	serialNumber
)

var typeRoles = map[reflect.Type]role{
	reflect.TypeFor[facts.Host](): hostName, reflect.TypeFor[facts.User](): userName,
	reflect.TypeFor[facts.Path](): pathName, reflect.TypeFor[facts.HardwareAddress](): hardwareName,
	reflect.TypeFor[facts.KubeName](): jobName,
}

// fieldRoles is for plain strings, by the name of their field.
var fieldRoles = map[string]role{
	"Command": commandLine, "Container": containerID,
	"Signature": term, "Cause": term, "Answers": term, "Function": term, "Op": term, "Type": term, "Network": term, "Driver": term,
	"State": term, "Physical": term, "LinkLayer": term, "Waits": term, "BlockedIn": term, "Options": term, "Family": term, "Kind": term,
	"Description": term, "Symbols": term, "Hooks": term, "Severity": term, "Mode": term, "Level": term, "List": term,
}

func roleOf(t reflect.Type, ofField role) role {
	if t == stringType {
		return ofField
	}
	if r, typed := typeRoles[t]; typed {
		return r
	}
	return term
}

// as replaces text that is known to stand for one thing.
func (w rewriter) as(r role, text string) string {
	switch r {
	case term:
		inModule := strings.Contains(text, ".") && hasAny(text, upper) // a Python class
		w.termsOnly = !inModule && !strings.ContainsAny(text, " /")
	case hostName:
		return w.hosts(text)
	case userName:
		return w.user(text)
	case pathName:
		w.learnsPaths = true
		return w.location(text)
	case hardwareName:
		return w.hardware(text)
	case containerID:
		return w.container(text)
	case commandLine:
		w.learnsPaths = true
		return w.command(text)
	case jobName:
		if !w.isGeneric(text) {
			return w.learn(Job, text)
		}
	case serialNumber:
		if hasAny(strings.Trim(text, "0"), digit) {
			return w.learn(Serial, text)
		}
	}
	return w.text(text)
}
