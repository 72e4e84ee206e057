package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"unstick/probes/facts"
)

// maxKubeOutput holds 10,000 pods of 25 kB.
const maxKubeOutput = 256 << 20

var errKubeOutput = fmt.Errorf("it printed more than %d MiB", maxKubeOutput>>20)

type kubeOutput struct {
	data []byte
	full bool
}

func (o *kubeOutput) Write(data []byte) (int, error) {
	if o.full = len(o.data)+len(data) > maxKubeOutput; o.full {
		return 0, errKubeOutput
	}
	o.data = append(o.data, data...)
	return len(data), nil
}

// runKubectl gives what was printed even when it fails.
func runKubectl(ctx context.Context, limit time.Duration, args []string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, timeout(fmt.Sprint("no answer in ", limit)))
	defer cancel()
	var stdout, stderr kubeOutput
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := runTool(cmd)
	switch said := kubeComplaint(stderr.data); {
	case err == nil:
	case stdout.full:
		err = errKubeOutput
	case ctx.Err() != nil && said != "":
		err = fmt.Errorf("%w, after: %s", context.Cause(ctx), said)
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case said != "":
		err = errors.New(said)
	}
	return stdout.data, err
}

// kubeNoise matches the lines of klog, which repeat an error once for each retry, and warnings.
var kubeNoise = regexp.MustCompile(`(?m)^([IWE]\d{4} \d\d:|Warning: ).*`)

func kubeComplaint(stderr []byte) string {
	said := strings.Join(strings.Fields(string(kubeNoise.ReplaceAll(stderr, nil))), " ")
	return facts.Clean(strings.TrimPrefix(said, "error: "))
}

func kubeGet(ctx context.Context, limit time.Duration, args []string, object any) error {
	printed, err := runKubectl(ctx, limit, append(args, "--output=json"))
	if err != nil {
		return err
	}
	// A site's wrapper, or a credential plugin, may print a banner first.
	if !bytes.HasPrefix(printed, []byte("{")) {
		printed = printed[bytes.Index(printed, []byte("\n{"))+1:]
	}
	if err := json.NewDecoder(bytes.NewReader(printed)).Decode(object); err != nil {
		return fmt.Errorf("its output is not the JSON that was asked for: %w", err)
	}
	return nil
}

func kubeList[T any](ctx context.Context, limit time.Duration, args []string) ([]T, error) {
	var list struct{ Items []T }
	if err := kubeGet(ctx, limit, args, &list); err != nil {
		return nil, err
	}
	return list.Items, nil
}

func kubeStatus(source string, err error) facts.Status {
	status := facts.Status{State: facts.StateOf(err), Source: source}
	switch {
	case err == nil:
	case notAllowed.MatchString(err.Error()):
		status.State = facts.Denied // its words would only add the user's name
	default:
		status.Reason = err.Error()
	}
	return status
}
