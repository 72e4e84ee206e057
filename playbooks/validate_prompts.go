package playbooks

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"unstick/probes/facts"
)

// The limits of what can be said aloud, and shown on 80 columns.
const (
	maxCommand = 64
	maxLabel   = 70
	maxAnswers = 8
	maxWeight  = 9
)

func (v *validator) prompt(p Prompt) {
	v.about("prompt %s", p.ID)
	v.require(p.ID != "" && p.Text != "" && p.Look != "" && len(p.Steps) > 0, "needs an id, text, what to look for and steps")
	for _, name := range p.Steps {
		symptom, id, _ := strings.Cut(name, " ")
		tree := v.book.Tree(symptom)
		v.require(tree != nil && slices.ContainsFunc(tree.Steps, func(s Step) bool { return s.ID == id }), "unknown step %q", name)
	}
	for _, tree := range v.book.Trees {
		v.require(!slices.ContainsFunc(tree.Steps, func(s Step) bool { return s.Question != nil && s.Question.ID == p.ID }), "has the id of a step's question")
	}
	v.command(p.Command)
	v.require(len(p.Answers) >= 2 && len(p.Answers) <= maxAnswers, "needs 2 to %d answers", maxAnswers)
	for _, answer := range p.Answers {
		v.about("prompt %s, answer %s", p.ID, answer.ID)
		v.require(answer.ID != "" && answer.ID != facts.DontKnow, "needs an id of its own")
		v.require(answer.Label != "" && len(answer.Label) <= maxLabel, "needs a label of at most %d characters", maxLabel)
		v.require(len(answer.Raises())+len(answer.Lowers()) > 0, "finds, suspects, doubts and rules out nothing")
		v.knownCauses(slices.Concat(answer.Raises(), answer.Lowers())...)
		for _, id := range answer.Raises() {
			v.require(!slices.Contains(answer.Lowers(), id), "both raises and lowers %s", id)
		}
	}
}

// dictable applies to a book with prompts. Some steps have no safe command, and then others must find their causes.
func (v *validator) dictable(tree Tree, step Step) {
	if len(v.book.Prompts) == 0 || tree.Symptom == NodeCheck || slices.ContainsFunc(v.book.Prompts, func(p Prompt) bool { return p.Serves(tree.Symptom, step) }) {
		return
	}
	for _, id := range step.Causes {
		v.require(slices.ContainsFunc(v.book.Prompts, func(p Prompt) bool {
			return slices.ContainsFunc(p.Answers, func(a Answer) bool { return a.Finds == id }) &&
				slices.ContainsFunc(tree.Steps, func(s Step) bool { return p.Serves(tree.Symptom, s) })
		}), "has no prompt, and no other finds %s", id)
	}
}

// readers lists the programs that a prompt may name. One that can also change things has a pattern, which all of its
// arguments together must match.
var readers = map[string]string{
	"cat": "", "column": "", "cut": "", "df": "", "du": "", "echo": "", "findmnt": "", "free": "", "getent": "", "grep": "",
	"head": "", "id": "", "ls": "", "lsblk": "", "lscpu": "", "lslocks": "", "lsmod": "", "lsof": "", "lspci": "", "modinfo": "",
	"namei": "", "nproc": "", "pgrep": "", "printenv": "", "ps": "", "readlink": "", "stat": "", "strings": "", "tail": "",
	"tr": "", "uname": "", "uptime": "", "wc": "", "zgrep": "", "od": "", "cmp": "", "getconf": "", "top": "", "vmstat": "",
	"iostat": "", "mpstat": "", "pidstat": "", "numastat": "", "nfsiostat": "", "systemd-detect-virt": "", "tracepath": "",
	"ibstat": "", "ibstatus": "", "ibv_devices": "", "ibv_devinfo": "", "ibdev2netdev": "", "show_gids": "", "ofed_info": "",
	"sacct": "", "squeue": "", "iptables-save": `(-c)?`, "gdscheck": `-[pvV]|-f \S+`, "gdscheck.py": `-[pvV]|-f \S+`, "gds_stats": "",
	"dmesg":        `( ?(-[Ttkx]+|-l \S+))*`,
	"env":          `()`,
	"ethtool":      `(-[Siagk] )?[^- ]\S*`,
	"find":         `[^- ]\S*( [^- ]\S*)*( -(i?name|type|size|mmin|maxdepth) \S+)*( -ls)?`,
	"hostname":     `(-[iIfs])?`,
	"ip":           `(-\w+ )*(a|addr|l|link|n|neigh|r|route)( (show|get)\b.*)?`,
	"iptables":     `-[SLnv]+( [A-Z]+)?`,
	"journalctl":   `( ?(-[kbq]+|-[ugnp] ?\S+))+`,
	"ldconfig":     `-p`,
	"lfs":          `(df|quota|getstripe)\b.*`,
	"mount":        `()`,
	"nc":           `(-[zv]+ |-w ?\d+ )+\S+ \S+`,
	"unzip":        `-p .*`,
	"torchfrtrace": `\S+ -p \S+`,
	"nft":          `list .*`,
	"numactl":      `-H|-s|--hardware|--show`,
	"nvidia-smi":   `( ?(-[qL]|-[di] \S+|--(query-|format=)\S+))*|topo .*|nvlink (-[se]|--status)|[dp]mon .*`,
	"nvme":         `(list|id-ns|smart-log)\b.*`,
	"ping":         `-c ?\d .*`,
	"pip":          `(list|show)\b.*`,
	"prlimit":      `( ?(-[ln]|-p \S+))+`,
	"py-spy":       `dump .*`,
	"quota":        `(-s)?`,
	"rdma":         `(link|dev|stat|statistic)( show\b.*)?`,
	"sort":         `( ?-[unrhVk\d]+)*`,
	"ss":           `( ?(-[tulanpieomsH46]+|[^- ]\S*))*`,
	"sysctl":       `(-[an] )?[^-=][^=]*`,
	"systemctl":    `(is-active|status) .*`,
	"taskset":      `-(cp|pc|p) \S+`,
	"ulimit":       `( ?-\w+)+`,
	"uniq":         `(-[cd])?`,
	"xargs":        `-0( ?-?n ?1)?`,
}

var (
	quoted    = regexp.MustCompile(`'[^']*'|"[^"$` + "`" + `]*"`)
	separator = regexp.MustCompile(`[|;]`)
)

func (v *validator) command(command string) {
	v.require(command != "" && len(command) <= maxCommand && !strings.Contains(command, "\n"), "needs a command of one line and at most %d characters", maxCommand)
	bare := strings.NewReplacer("2>&1", "", "2>/dev/null", "").Replace(quoted.ReplaceAllString(command, "TEXT"))
	v.require(!strings.ContainsAny(bare, ">&`()"), "the command may not redirect its output or hold another")
	for _, part := range separator.Split(bare, -1) {
		words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(part), "sudo "))
		if len(words) == 0 {
			v.require(false, "the command has an empty part")
			continue
		}
		pattern, known := readers[path.Base(words[0])]
		reads := known && (pattern == "" || regexp.MustCompile(`^(?:`+pattern+`)$`).MatchString(strings.Join(words[1:], " ")))
		v.require(reads, "%q is not known to only read", strings.Join(words, " "))
	}
}

func (v *validator) weights(weights Weights) {
	v.about("weights of %s", weights.Symptom)
	v.require(slices.Contains(Symptoms, weights.Symptom), "unknown symptom")
	for _, id := range slices.Sorted(maps.Keys(weights.Causes)) {
		v.knownCauses(id)
		v.require(weights.Causes[id] >= 1 && weights.Causes[id] <= maxWeight, "%s needs a weight from 1 to %d", id, maxWeight)
	}
}
