package logs

import "bytes"

// splitWriter takes the prefixes off a line: "node7: ", "12: ", "[rank3]:", "[1,3]<stdout>:", "(Worker pid=9) " and
// times. writer has all but the times.
func splitWriter(line []byte) (writer, host, text []byte) {
	for {
		text = bytes.TrimSpace(line)
		word, _, _ := bytes.Cut(text, []byte(" "))
		name, labelled := bytes.CutSuffix(word, []byte(":"))
		length := len(word)
		switch {
		case len(word) == 0:
			return writer, host, nil
		case word[0] == '[' && bytes.IndexByte(text, ']') > 0:
			length = bytes.IndexByte(text, ']') + 1
			if bytes.HasPrefix(text[length:], []byte("<std")) {
				length += bytes.IndexByte(text[length:], '>') + 1
			}
			if bytes.HasPrefix(text[length:], []byte(":")) {
				length++
			}
		case word[0] == '(' && bytes.Contains(text, []byte("pid=")) && bytes.IndexByte(text, ')') > 0:
			length = bytes.IndexByte(text, ')') + 1
		case labelled && len(name) > 0 && len(bytes.Trim(name, "0123456789")) == 0, isTime(word):
		case labelled && len(writer) == 0 && line[0] == word[0] && isHostName(name):
			host = name
		case string(word) == "stdout" || string(word) == "stderr": // CRI's, with its flag
			length = min(len(text), len("stdout F"))
		default:
			return writer, host, text
		}
		if line = text[length:]; !isTime(bytes.TrimPrefix(text[:length], []byte("["))) {
			writer = append(writer, text[:length]...)
		}
	}
}

func isTime(word []byte) bool {
	return len(word) >= len("00:00:00") && isDigit(word[0]) && (word[2] == ':' || word[4] == '-')
}

func isHostName(name []byte) bool {
	return len(name) > 0 && string(name) != "Locals" && string(name) != "Arguments" && !bytes.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '.' && r != '_'
	})
}
