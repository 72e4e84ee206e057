package playbooks

// This file is format 1 of site files. Its keys are a promise: add to them, and never rename, remove or narrow one.
// They are apart from the Book's own types so that those stay free to change.

// SiteFormat is the newest format that this release reads.
const SiteFormat = 1

// prose is text for people, which may name hosts. It is shown on one line, and with aliases when those are on.
type prose string

type siteFile struct {
	place
	Format     int             `yaml:"format"`
	Nodes      []siteNodes     `yaml:"nodes"`
	Causes     []siteCause     `yaml:"causes"`
	Signatures []siteSignature `yaml:"signatures"`
	Questions  []siteQuestion  `yaml:"questions"`
	Advice     []siteAdvice    `yaml:"advice"`
	Links      []siteLink      `yaml:"links"`
	Contacts   []siteContact   `yaml:"contacts"`
	Accept     []siteAccept    `yaml:"accept"`
	Drills     []siteDrill     `yaml:"drills"`

	source SiteSource
}

type siteNodes struct {
	place
	Hosts     []string     `yaml:"hosts"`
	GPUModel  string       `yaml:"gpu_model"`
	Interface []string     `yaml:"interface"`
	GPUs      int          `yaml:"gpus"`
	Ports     int          `yaml:"rdma_ports"`
	Gigabits  float64      `yaml:"link_gbps"`
	Versions  siteVersions `yaml:"versions"`
	Floor     siteFloor    `yaml:"busbw_floor"`
}

type siteVersions struct {
	place
	Driver   string   `yaml:"driver"`
	NCCL     string   `yaml:"nccl"`
	CUDA     string   `yaml:"cuda"`
	Kernel   string   `yaml:"kernel"`
	OFED     string   `yaml:"ofed"`
	Firmware []string `yaml:"firmware"`
}

type siteFloor struct {
	place
	OneNode     float64 `yaml:"one_node"`
	AcrossNodes float64 `yaml:"across_nodes"`
}

type siteCause struct {
	place
	ID         string   `yaml:"id"`
	Title      prose    `yaml:"title"`
	Owner      string   `yaml:"owner"`
	OnlySlows  bool     `yaml:"only_slows"`
	Explains   []string `yaml:"explains"`
	Fix        prose    `yaml:"fix"`
	FixCommand string   `yaml:"command"`
}

type siteSignature struct {
	place
	ID         string   `yaml:"id"`
	Contains   []string `yaml:"contains"`
	Pattern    string   `yaml:"pattern"`
	Example    string   `yaml:"example"`
	Means      prose    `yaml:"means"`
	Cause      string   `yaml:"cause"`
	Confidence string   `yaml:"confidence"`
	Symptom    string   `yaml:"symptom"`
	Blames     bool     `yaml:"blames_writer"`
	Harmless   bool     `yaml:"harmless"`
}

type siteQuestion struct {
	place
	ID       string       `yaml:"id"`
	Text     prose        `yaml:"text"`
	Symptoms []string     `yaml:"symptoms"`
	Command  string       `yaml:"command"`
	Look     prose        `yaml:"look_for"`
	Why      prose        `yaml:"why"`
	Answers  []siteAnswer `yaml:"answers"`
}

type siteAnswer struct {
	place
	ID       string   `yaml:"id"`
	Label    prose    `yaml:"label"`
	Finds    string   `yaml:"finds"`
	Suspects []string `yaml:"suspects"`
	RulesOut []string `yaml:"rules_out"`
}

type siteAdvice struct {
	place
	Causes  []string `yaml:"cause"`
	Kind    string   `yaml:"kind"`
	Text    prose    `yaml:"text"`
	Command string   `yaml:"command"`
	Set     []string `yaml:"set"`
	First   bool     `yaml:"first"`
}

type siteLink struct {
	place
	Causes []string `yaml:"cause"`
	Title  prose    `yaml:"title"`
	URL    string   `yaml:"url"`
}

type siteContact struct {
	place
	Owners  []string `yaml:"owner"`
	Causes  []string `yaml:"cause"`
	Contact prose    `yaml:"contact"`
}

type siteAccept struct {
	place
	Causes []string `yaml:"cause"`
	Reason prose    `yaml:"reason"`
	Hosts  []string `yaml:"hosts"`
	Text   string   `yaml:"text"`
	Until  string   `yaml:"until"`
}

type siteDrill struct {
	place
	Name    string      `yaml:"name"`
	Title   prose       `yaml:"title"`
	Level   int         `yaml:"level"`
	Symptom string      `yaml:"symptom"`
	Page    prose       `yaml:"page"`
	Bundle  string      `yaml:"bundle"`
	Causes  []string    `yaml:"cause"`
	Decoys  []siteDecoy `yaml:"decoys"`
	Hints   []prose     `yaml:"hints"`
	Moral   prose       `yaml:"moral"`
}

type siteDecoy struct {
	place
	Cause string `yaml:"cause"`
	Why   prose  `yaml:"why"`
}
