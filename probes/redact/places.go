package redact

import "strings"

// cues are the keys, flags and variables whose value is a name. Each has _ for -, and also stands for any key that ends in it.
var cues = func() map[string]role {
	cues := map[string]role{}
	for r, words := range map[role]string{
		hostName: "host hosts hostname nodename nodelist node_name pod pod_name podname master master_addr master_ip addr address endpoint server " +
			"host_ip comm_id main_process_ip head_node batchhost fqdn",
		userName:     "user username user_name logname userid login",
		jobName:      "jobname job_name run_name run_id rdzv_id experiment experiment_name exp_name project project_name account entity namespace cluster_name container_name",
		serialNumber: "serial serial_number serialnumber sn",
		hardwareName: "guid mac",
		containerID:  "container_id containerid",
		pathName:     "home path dir file config",
	} {
		for word := range strings.FieldsSeq(words) {
			cues[word] = r
		}
	}
	return cues
}()

func cueOf(key string) role {
	var buffer [48]byte
	folded := appendLower(buffer[:0], key[max(0, len(key)-len(buffer)):])
	for i, b := range folded {
		if b == '-' || b == '.' {
			folded[i] = '_'
		}
	}
	for i := range folded {
		if i > 0 && folded[i-1] != '_' {
			continue
		}
		if r := cues[string(folded[i:])]; r != prose {
			return r
		}
	}
	return prose
}

// placed replaces a word that its place, or its ending, shows to be a name.
func (w rewriter) placed(c *cursor) (string, int) {
	word := c.word()
	if w.given[word] != nil && is(word, 0, letter) {
		return word, len(word)
	}
	if strings.HasSuffix(c.gap, "(") && strings.Contains(c.text[max(0, c.start-len("GID 255 (")):c.start], "GID") {
		if alias, size := w.splitGID(c.rest()); size > 0 {
			return alias, size
		}
	}
	if alias, size := w.value(c); size > 0 {
		return alias, size
	}
	if r := announced(c); r != prose {
		return w.as(r, word), len(word)
	}
	dotted := strings.Contains(word, ".")
	switch name, stepd := strings.CutPrefix(word, "slurmstepd-"); {
	case stepd:
		return "slurmstepd-" + w.host(name), len(word)
	case dotted && isFileName(word):
		if w.termsOnly {
			return "", 0
		}
		return w.part(word), len(word)
	case strings.EqualFold(c.previous, "node") && c.gap == " '": // torchrun's HOST_PID_N
		end := len(word)
		for range 2 {
			if at := spanBack(word, end, digit); at < end && at > 1 && word[at-1] == '_' {
				end = at - 1
			}
		}
		return w.host(word[:end]) + word[end:], len(word)
	case dotted && isDomainName(word), namesHost(c):
		return w.host(word), len(word)
	case lookUp(userWords, c.previous) && (c.gap == " '" || c.gap == ` "` || c.gap == " " && isUnusual(word)):
		return w.user(word), len(word)
	}
	return "", 0
}

// value replaces what follows a cue: KEY=value, "key": "value" or --key value.
func (w rewriter) value(c *cursor) (string, int) {
	sign := strings.Trim(c.gap, ` '"[`)
	key := c.start - len(c.gap) - len(c.previous)
	flag := sign == "" && c.gap != "" && strings.HasSuffix(c.text[:key], "--")
	word := c.word()
	if c.previous == "H" && c.gap == " " && strings.HasSuffix(c.text[:key], " -") && (isUnusual(word) || shaped(c.after(), ":9") > 0) { // mpirun
		size := hostsEnd(c.rest(), true)
		return w.hosts(c.rest()[:size]), size
	}
	guid := strings.HasSuffix(c.previous, "GUID") || strings.HasSuffix(c.previous, "guid")
	assigns := sign == "=" || sign == ":" && c.gap != ":" // a bare colon is as in HOST:PORT
	if !assigns && !flag && !guid {
		return "", 0
	}
	r := cueOf(c.previous)
	if strings.EqualFold(c.previous, "number") && strings.HasSuffix(strings.ToLower(c.text[max(0, key-len("serial ")):key]), "serial ") {
		r = serialNumber
	}
	// After a colon there is often a sentence, as in "server: connection refused".
	wordFollows := strings.HasPrefix(c.after(), " ") && is(c.after(), 1, letter)
	sentence := sign == ":" && !strings.ContainsAny(c.gap, `'"`) && isAll(word, letter) && (wordFollows || isCommon(word))
	switch {
	case r == prose, r == pathName, sentence, lookUp(noValues, word), strings.HasPrefix(c.after(), "="):
	case r == hardwareName:
		if digits := strings.TrimPrefix(word, "0x"); len(digits) >= shortContainerID && isAll(digits, hexDigit) {
			return w.hardware(strings.Repeat("0", (16-len(digits))&3) + digits), len(word)
		}
	case r == hostName:
		if !strings.HasPrefix(word, "0x") && (hasAny(word, letter) || shaped(word, "9.9.9.9") > 0) && !isAll(word[:1], digit) || isUnusual(word) {
			size := hostsEnd(c.rest(), flag || strings.HasSuffix(c.previous, "s") || strings.HasSuffix(strings.ToLower(c.previous), "list"))
			return w.hosts(c.rest()[:size]), size
		}
	default:
		// The word is cut loose from its key, so this does not come here again.
		return w.as(r, word), len(word)
	}
	return "", 0
}

// hostsEnd gives the length of a value such as "a[1-4]", or if there may be several, "a:8,b:8".
func hostsEnd(text string, several bool) int {
	for end := 0; ; end++ {
		end = wordEnd(text, end)
		if open := span(text, end, joiner); strings.HasPrefix(text[open:], "[") {
			if tail, closed := strings.CutPrefix(strings.TrimLeft(text[open+1:], "0123456789,-"), "]"); closed {
				end = wordEnd(text, len(text)-len(tail))
			}
		}
		comma := end + shaped(text[end:], ":9")
		if !several || !strings.HasPrefix(text[comma:], ",") || !is(text, comma+1, letter) {
			return end
		}
		end = comma
	}
}

// namesHost knows where programs write a host's name.
func namesHost(c *cursor) bool {
	word, before, after := c.word(), c.before(), c.after()
	if !hasAny(word, letter) || strings.HasSuffix(before, "%") {
		return false
	}
	bracketed := strings.HasSuffix(before, "[")
	port := func(shape string) bool { return shaped(after, shape) >= len(shape)+3 }
	switch {
	case shaped(after, ":9:9 [") > 0 && !isClock(word), shaped(after, ":9:9 NCCL") > 0: // NCCL
		return true
	case bracketed && (port(":9]") || isUCXPrefix(after) || strings.HasPrefix(after, "][[")): // Open MPI, UCX
		return !isCommon(word) && !isClock(word) && !isSource(word)
	case bracketed && port("]:9") && !isCommon(word): // c10d
		return true
	case strings.HasPrefix(after, " kernel: "), strings.HasPrefix(after, ": task") && c.previous == "error": // syslog, srun
		return !isClock(word) && (!isCommon(word) || !is(word, 0, upper) && c.previous != "" && !isAll(c.previous, letter) || c.previous == "error")
	case isSyslogHost(before, after):
		return !isCommon(word) && !isAll(word, upper)
	case framesLine(word, before, after):
		return true
	case inDeviceList(c), // nccl-tests
		shaped(after, " pid 9: Test ") > 0, strings.HasPrefix(after, ": Test CUDA failure"), strings.HasPrefix(after, ": Test NCCL failure"),
		c.previous == "ON" && (strings.HasPrefix(after, " CANCELLED") || strings.HasPrefix(after, " FAILED")): // Slurm
		return true
	case shaped(after, "<9>") > 0:
		return lookUp(addressWords, c.previous) || port("<9>") && isUnusual(word)
	case strings.HasSuffix(before, "(") && port(", 9)"): // c10d
		return lookUp(addressWords, c.previous) || isUnusual(word)
	case strings.HasPrefix(after, ":/") && is(after, 2, alnum): // NFS
		return len(word) > 1 && !isCommon(word) && !isAll(word, upper|joiner)
	case port(":9") && lookUp(addressWords, c.previous):
		return !isCommon(word) && !isSource(word) && !isClock(word)
	case strings.HasPrefix(after, ": ") && startsLine(before): // pdsh
		return is(word, len(word)-1, digit) && !hasAny(word, upper) && !strings.Contains(word, "_") && isUnusual(word)
	}
	return lookUp(hostWords, c.previous) && strings.Trim(c.gap, ` '"[(/:`) == "" && isUnusual(word)
}

// inDeviceList is true of the host in "Rank 0 Group 0 Pid 77 on HOST device 0".
func inDeviceList(c *cursor) bool {
	return c.previous == "on" && strings.HasPrefix(strings.TrimLeft(c.after(), "-_."), " device ") &&
		strings.Contains(c.text[max(0, c.start-len(c.word())-40):c.start], "Pid ")
}

// isUCXPrefix is true of what follows the host in "[host:4121 :0]" and "[host:4121:0:4190]". The PID is padded, and thread a is the asynchronous one.
func isUCXPrefix(after string) bool {
	pid := shaped(after, ":9")
	thread := strings.TrimLeft(after[pid:], " ")
	return pid > 0 && (shaped(thread, ":9:9]") > 0 || shaped(thread, ":a]") > 0 || shaped(thread, ":9]") > 0 && len(after)-len(thread) > len(":1234"))
}

// isUnusual is true of a word that is no English, no number and no device.
func isUnusual(word string) bool {
	numbered := hasAny(word, digit)
	switch {
	case !hasAny(word, letter), !numbered && !strings.Contains(word, "-"):
		return false
	case !is(word, 0, letter) && (len(word) != shortContainerID || !isAll(word, hexDigit)):
		return false
	case isCommon(word), isSource(word), isLibrary(word):
		return false
	}
	return numbered || !allSegments(word, isCommon)
}

// isClock is true of the date and hour in 2025-03-01T12:00:00.
func isClock(word string) bool { return shaped(word, "9-9-9T9") > 0 || shaped(word, "9T9") > 0 }
