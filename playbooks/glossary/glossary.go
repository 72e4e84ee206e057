// Package glossary holds the words for codes and variables. It is apart from the Book, and a table is parsed only when
// something asks for it. What a diagnosis acts on is not here, but with the rules and the signatures.
package glossary

import (
	"embed"
	"fmt"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

//go:embed *.yaml
var embedded embed.FS

// Term is a code, or several that mean the same.
type Term struct {
	Name    string   `yaml:"name"`
	Codes   []int    `yaml:"codes"`
	Printed []string `yaml:"printed"` // the words that programs print for it
	Means   string   `yaml:"means"`
	Role    string   `yaml:"role"`    // cause, effect, harmless or depends
	Because string   `yaml:"because"` // why it has that role, or on what that depends
	Causes  []string `yaml:"causes"`  // the most usual first
	// Check and Command are what to do next. Without them, the first cause's advice is.
	Check   string `yaml:"check"`
	Command string `yaml:"command"`
}

// Variable is a setting in a job's environment.
type Variable struct {
	Name    string   `yaml:"name"`
	Aliases []string `yaml:"aliases"`
	Reader  string   `yaml:"reader"` // empty for NCCL
	Means   string   `yaml:"means"`
	Default string   `yaml:"default"`
	// Takes puts the pattern Valid into words. "switch" and "number" need no pattern.
	Takes string `yaml:"takes"`
	Valid string `yaml:"valid"`
	Risk  string `yaml:"risk"`
	// Risky matches the values that run the risk: a pattern, or "on" or "off". Without it, any value may.
	Risky        string   `yaml:"risky"`
	Harmless     bool     `yaml:"harmless"` // with a value that is not risky
	Undocumented bool     `yaml:"undocumented"`
	Causes       []string `yaml:"causes"`
}

// The tables.
var (
	Xids           = table[Term]("xid")
	SXids          = table[Term]("sxid")
	GPUClasses     = table[Term]("gpu-classes")
	Statuses       = table[Term]("status")
	VendorErrors   = table[Term]("vendor")
	Events         = table[Term]("event")
	Results        = table[Term]("result")
	Cufile         = table[Term]("cufile")
	Errnos         = table[Term]("errno")
	Exits          = table[Term]("exit")
	NVML           = table[Term]("nvml")
	Throttles      = table[Term]("throttle")
	States         = table[Term]("state")
	Lines          = table[Term]("line")
	OtherVariables = table[Variable]("variables-other")
)

// NCCLVariables gives each of NCCL's by its name. They are many, so each is parsed only when it is called.
var NCCLVariables = sync.OnceValue(func() map[string]func() Variable {
	const file, start = "variables-nccl", "\n- name: "
	all := map[string]func() Variable{}
	for _, entry := range strings.Split(read(file), start)[1:] {
		name, _, _ := strings.Cut(entry, "\n")
		all[name] = func() Variable { return parse[Variable](file, start+entry)[0] }
	}
	return all
})

func table[T any](file string) func() []T {
	return sync.OnceValue(func() []T { return parse[T](file, read(file)) })
}

func read(file string) string {
	text, _ := embedded.ReadFile(file + ".yaml") // a missing one fails to parse
	return string(text)
}

// parse panics on a mistake in an embedded file, which the tests would have found.
func parse[T any](file, text string) (rows []T) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&rows); err != nil {
		panic(fmt.Errorf("the glossary's %s: %w", file, err))
	}
	return rows
}
