package facts

import (
	"encoding/json"
	"strings"
	"testing"
)

// The secrets are put together here, so that no scanner of repositories takes them for real ones.
var (
	random = strings.Repeat("Zq7x", 6)
	hex40  = strings.Repeat("9f3a", 10)
	pem    = strings.Repeat("Zq7x+Lm/", 8)
)

// In each line «this» is the secret.
var withSecrets = []string{
	"HF_TOKEN=«hunter2»", "export WANDB_API_KEY='«hunter2 x»'", "+ WANDB_API_KEY=«" + hex40 + "» python train.py", "HF_TOKEN_WRITE=«" + random + "»",
	"wandb login «" + hex40 + "»", "wandb login --relogin «" + hex40 + "»", `wandb.login(key="«` + hex40 + `»")`, "Your API key: «hunter2»", "the token is «" + random + "»",
	"AWS_SECRET_ACCESS_KEY=«a/b+c»", "aws_access_key_id = «hunter2»", "AWS_SESSION_TOKEN=«" + random + "==»", "id AKIA«ZQ7XZQ7XZQ7XZQ7X» is refused",
	`{"SecretAccessKey": "«hunter2»", "Expiration": "soon"}`, `"private_key_id": "«` + hex40 + `»",`, "got ya29.«" + random + "».", "GET /v1?key=«AIza" + random + "»&alt=json",
	"https://a.blob.example/c?sv=2022&sig=«" + random + "%3D»&se=2027", "AccountName=a;AccountKey=«hunter2==»;EndpointSuffix=example",
	"https://b.example/k?X-Amz-Credential=«AB%2F2027»&X-Amz-Signature=«" + hex40 + "»&X-Amz-Expires=60", "url=https%3A%2F%2Fa%3Ftoken%3D«hunter2»",
	"jwt eyJ«" + random + ".eyJ" + random + "." + random + "» expired", "xoxb-«1234-5678-" + random + "»", "https://hooks.slack.com/services/«T01/B02/" + random + "»",
	"ghp_«" + random + "»", "github_pat_«11_" + random + "»", "glpat-«ab-cd_ef-gh_ij-kl_mn»", "sk-«proj-" + random + "»", "nvapi-«" + random + "»", "got hf_«abcdEFGHijklMNOPqrst»",
	"train.py --hf-token «hunter2» --lr 1", "--password «1234»", "--api-key=«hunter2»", "['train.py', '--password', '«hunter2»', '--lr']",
	"docker login -u '$oauthtoken' -p «hunter2» registry.example", "sshpass -p '«hunter 2»' ssh a", "curl -s -u me:«hunter2» https://a.example", "machine a login me password «hunter2»",
	"https://me:«hunter2»@a.example/x", "redis://:«hun@ter2»@a:6379", "https://«" + hex40 + "»@a.example/x.git", "s3://me:«hun/ter2»@bucket/x", "https://«" + hex40 + ":x-oauth-basic»@a",
	`"-----BEGIN PRIVATE KEY-----«\nMIIE\nvQ==\n»-----END PRIVATE KEY-----"`, "«" + pem + "»", "3: [rank3]: «" + pem + "»", "«" + pem[:22] + "==»",
	"Cookie: «a=hunter2; b=hunter3»", "curl -H 'Authorization: «Basic aHVudGVy»' a", "{'Authorization': '«Bearer hunter2»'}", "sent Bearer «hunter2-hunter2»",
	"Namespace(lr=0.1, hub_token='«hunter2»', seed=1)", "Namespace(token=«hunter2»)", `{'password': '«it\'s»', 'user': 'me'}`, "secret=b'«hunter2»'", "auth=(«'me', 'hunter2'»)",
	"os.environ['HF_TOKEN'] = '«hunter2»'", "  wandb_api_key ........ «hunter2»", `{"name":"DB_PASSWORD","value":"«hunter2»"}`, "api_keys: [«'a', 'b'»]", `"repr": "«'hunter2'»"`,
	"rw,username=me,password=«hun;ter,2»,vers=3", "DB_PASS=«hunter2»", "PGPASSWORD=«hun'ter2»", "NCCL INFO NCCL_PLUGIN_TOKEN set by environment to «hunter2»", "CUFILE_RDMA_DC_KEY=«0xffeeddcc»",
	`password="«cut in the mid»`, "[('user', 'me'), ('password', '«zqds»')]",
}

func TestCleanMasksSecretsAndNoMore(t *testing.T) {
	for _, marked := range withSecrets {
		before, rest, _ := strings.Cut(marked, "«")
		line, want := strings.NewReplacer("«", "", "»", "").Replace(marked), before+mask
		for more := true; more; {
			_, rest, _ = strings.Cut(rest, "»")
			if before, rest, more = strings.Cut(rest, "«"); more {
				before += mask
			}
			want += before
		}
		if got := Clean(line); got != want || Clean(got) != got {
			t.Errorf("Clean(%q) = %q, and then %q", line, got, Clean(got))
		}
	}
}

func TestCleanMasksSecretsInDockerJSONAndAtTheLimit(t *testing.T) {
	for _, marked := range withSecrets {
		before, rest, _ := strings.Cut(marked, "«")
		secret, _, _ := strings.Cut(rest, "»")
		line := strings.NewReplacer("«", "", "»", "").Replace(marked)
		encoded, _ := json.Marshal(map[string]string{"log": line + "\n"})
		if got := Clean(string(encoded)); strings.Contains(got, secret[:min(len(secret), 6)]) {
			t.Errorf("Clean(%s) = %s", encoded, got)
		}
		if got := Clean(strings.Repeat(" ", maxText-len(before)-2) + line); !strings.Contains(got[maxText-len(before)-2:], mask) {
			t.Errorf("%q at the limit gave %q", line, strings.TrimSpace(got))
		}
	}
}

func TestCleanSeesThroughColours(t *testing.T) {
	if got := Clean("\x1b[36mtoken\x1b[0m=\x1b[35mhunter2\x1b[0m"); strings.Contains(got, "hunter2") {
		t.Error(got)
	}
}

func TestCleanPartKnowsWhatCameBefore(t *testing.T) {
	for part, want := range map[string]string{"hunter2": "***", "ter2@db": "***@db", "db:5432": "db:5432", "elsewhere": "elsewhere"} {
		if got := CleanPart("cannot reach pg://me:hunter2@db:5432", part); got != want {
			t.Errorf("%q gave %q", part, got)
		}
	}
}

var healthy = []string{
	"node-a:77:91 [0] NCCL INFO ncclCommSplit comm 0x55d0c8a3b2c0 rank 0 nranks 8 cudaDev 0 busId 18000 parent 0x55d0c8a1 color 1 key 0- Init START",
	"node-a:77:91 [0] NCCL INFO AllReduce: opCount 1f sendbuff 0x7f2a4c000000 recvbuff 0x7f2a4c000000 count 1048576 datatype 7 op 0 root 0 comm 0x55d0c8a3b2c0",
	"step 10 | loss 2.31 | tokens=4096 | max_tokens: 5 | 9000 tokens per second | 12.5 ms/token: 3.1 | time_per_token=0.02s",
	"NCCL_IB_PKEY=1", `Unrecognized element token "Rnig"`, "--tokenizer llama --max-tokens 9", "tokenizer=meta-llama/Llama-3.1-8B-Instruct",
	"eos_token='</s>', pad_token=[PAD], bos_token_id=1, hub_token=<HUB_TOKEN>, token=None, use_auth_token=True", "moe_token_dispatcher_type ..... alltoall",
	"from_pretrained(name, token=args.hf_token)", "export HF_TOKEN=$HF_TOKEN", "--password-file /etc/pw --use-auth-token --lr 1", "PWD=/work", "forward pass: 12 ms",
	"store based barrier for key: store_based_barrier_key:1", "timed out with key: cuda:local_topology/cuda/0", "wait timeout after 60000ms, keys: /default_pg/0//cpu//0/1",
	"Signal 11 (SIGSEGV) received", "signature=forward(x)", "vendor: AuthenticAMD", "Started Forward Password Requests to Wall", "KeyError: 'input_ids'", "load (secrets.py:12)",
	"in hf_hub_download_to_cache_dir", "task-0123456789abcdef0123", "sk-gpu-node-017.cluster.example", "tcp://10.0.0.1:29500", "ssh://git@a.example:22/x", "https://a:8080/x@y",
	"docker://ubuntu:24.04@sha256:" + hex40, "container " + hex40 + hex40[:24], "on the login node", strings.Repeat("=", 64),
}

func TestCleanKeepsWhatOnlyLooksSecret(t *testing.T) {
	for _, line := range healthy {
		if got := Clean(line); got != line {
			t.Errorf("Clean(%q) = %q", line, got)
		}
	}
}

func TestACutNeverPartsASecretFromItsName(t *testing.T) {
	const line = "a long way back --password hunter2 and on"
	for at := range len(line) {
		if got := Clean(line[SafeStart([]byte(line), at):]); strings.Contains(got, "2") {
			t.Errorf("from %d: %q", at, got)
		}
	}
}

func FuzzClean(f *testing.F) {
	for _, line := range withSecrets {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if got := Clean(line); got != Printable(got) {
			t.Errorf("Clean(%q) = %q", line, got)
		}
	})
}

func BenchmarkClean(b *testing.B) {
	for name, line := range map[string]string{
		"split": healthy[0], "collective": healthy[1], "tokens": healthy[2], "secret": "Namespace(lr=0.1, hub_token='hunter2', seed=1)", "worst": strings.Repeat("token=", 1000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Clean(line)
			}
		})
	}
}
