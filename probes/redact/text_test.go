package redact

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"unstick/probes/facts"
)

func seeded(seed byte) *Table { return withKey(bytes.Repeat([]byte{seed}, keySize)) }

var code = regexp.MustCompile(`(host|hosts|domain|mac|guid|serial|container|id|user|job|path)-[` + alphabet + `]{3}[` + letters + `]+`)

// outline puts its kind in capitals in place of each alias.
func outline(text string) string {
	return code.ReplaceAllStringFunc(text, func(alias string) string { return strings.ToUpper(alias[:strings.IndexByte(alias, '-')]) })
}

var namedLines = [][2]string{
	{"kestrel:4121:4190 [0] NCCL INFO cudaDriverVersion 12040", "HOST:4121:4190 [0] NCCL INFO cudaDriverVersion 12040"},
	{"gpu:41:42 [0] misc/socket.cc:49 NCCL WARN the gpu is lost", "HOST:41:42 [0] misc/socket.cc:49 NCCL WARN the gpu is lost"},
	{"lost kestrel, says kestrel:1:2 [0] x", "lost HOST, says HOST:1:2 [0] x"},
	{"Connection closed by remote peer kestrel.lab.acme.com<40122>", "Connection closed by remote peer HOST.DOMAIN<40122>"},
	{"Mar  3 12:00:01 kestrel kernel: NVRM: Xid (PCI:0000:3b:00): 79", "Mar  3 12:00:01 HOST kernel: NVRM: Xid (PCI:0000:3b:00): 79"},
	{"2025-03-03T12:00:01+00:00 kestrel sshd[12]: hello", "2025-03-03T12:00:01+00:00 HOST sshd[12]: hello"},
	{"Mar  3 12:00:01.123456 kestrel docker/3f[77]: hello", "Mar  3 12:00:01.123456 HOST docker/3f[77]: hello"},
	{"[  123.456789] kestrel (python)[77]: hello", "[  123.456789] HOST (python)[77]: hello"},
	{"1772359200.123456 kestrel python[77]: hello", "1772359200.123456 HOST python[77]: hello"},
	{"Mon 2025-03-03 12:00:01 UTC kestrel python[77]: hello", "Mon 2025-03-03 12:00:01 UTC HOST python[77]: hello"},
	{"2025-03-03T12:00:01Z kestrel python[77]: hello", "2025-03-03T12:00:01Z HOST python[77]: hello"},
	{"Mar 13 12:00:01 kestrel7 hello", "Mar 13 12:00:01 HOST hello"},
	{"Mar 13 12:00:01 Traceback (most recent call last):", "Mar 13 12:00:01 Traceback (most recent call last):"},
	{"<13>1 2025-03-03T12:00:01Z kestrel python 77 - - hello", "<13>1 2025-03-03T12:00:01Z HOST python 77 - - hello"},
	{"acme-trainer-1  | hello", "HOST  | hello"},
	{"kestrel  | hello", "HOST  | hello"},
	{"acme-worker-0 pytorch hello", "HOST pytorch hello"},
	{"[kestrel7:0]: hello", "[HOST:0]: hello"},
	{"[rank7]: [default0]: hello", "[rank7]: [default0]: hello"},
	{"[default0]: hello", "[default0]: hello"},
	{"mlx5_0  | up", "mlx5_0  | up"},
	{"br-5f2c1a is up", "br-5f2c1a is up"},
	{"epoch  | loss", "epoch  | loss"},
	{"[   12.345678] ipmi_si dmi-ipmi-si.0: ready", "[   12.345678] ipmi_si dmi-ipmi-si.0: ready"},
	{"Mar 13 12:00:01 rank3 waits", "Mar 13 12:00:01 rank3 waits"},
	{"  host      : kestrel.acme", "  host      : HOST.DOMAIN"},
	{"The node 'kestrel.acme.com_4121_0' has failed", "The node 'HOST.DOMAIN_4121_0' has failed"},
	{"failed to connect to [kestrel]:29500 (errno: 111)", "failed to connect to [HOST]:29500 (errno: 111)"},
	{"while trying to connect to (kestrel, 29500).", "while trying to connect to (HOST, 29500)."},
	{"ssh: Could not resolve hostname kestrel: Name or service not known", "ssh: Could not resolve hostname HOST: Name or service not known"},
	{"Connection to kestrel closed by remote host.", "Connection to HOST closed by remote host."},
	{"Timeout, server kestrel not responding.", "Timeout, server HOST not responding."},
	{"dial tcp: lookup kestrel: no such host", "dial tcp: lookup HOST: no such host"},
	{"Access denied: user okapi (uid=1501) has no active jobs", "Access denied: user USER (uid=1501) has no active jobs"},
	{`as system:serviceaccount:okapi:wombat in container "gecko"`, `as system:serviceaccount:JOB:JOB in container "JOB"`},
	{"srun: error: kestrel: task 3: Killed", "srun: error: HOST: task 3: Killed"},
	{"slurmstepd: error: *** JOB 81 ON kestrel CANCELLED AT 2025-03-03T12:00:01 ***", "slurmstepd: error: *** JOB 81 ON HOST CANCELLED AT 2025-03-03T12:00:01 ***"},
	{"srun: error: gpu[01-32]: tasks 0-255: Killed", "srun: error: HOSTS: tasks 0-255: Killed"},
	{"SLURM_JOB_NODELIST=gpu[01-02],big7", "SLURM_JOB_NODELIST=HOST,HOST,HOST"},
	{"mpirun -H kes1:8,kes2:8 -np 16", "mpirun -H HOST:8,HOST:8 -np 16"},
	{"[pod/llm-worker-0/pytorch] ready", "[pod/HOST/pytorch] ready"},
	{"[kestrel:04121] *** Process received signal ***", "[HOST:04121] *** Process received signal ***"},
	{"#  Rank  0 Group  0 Pid 4121 on kestrel-pool- device  0 [0x1b]", "#  Rank  0 Group  0 Pid 4121 on HOST- device  0 [0x1b]"},
	{"x3001c0s13b0n0:1:2 [0] awaits x3001c0s13b0n0 and host cpu001", "HOST:1:2 [0] awaits HOST and host HOST"},
	{"/home/jd/a and /scratch/jd/a", "/home/USER/a and /scratch/USER/a"},
	{" .. kestrel pid 77: Test failure common.cu:9", " .. HOST pid 77: Test failure common.cu:9"},
	{"of list 'kes-pool-[7,14,5-6,12]', --nodelist=kes-[3,5]", "of list 'HOSTS', --nodelist=HOST,HOST"},
	{`pods "moon-worker-0" not found in namespace "acme"`, `pods "HOST" not found in namespace "JOB"`},
	{"heartbeat to the rendezvous 'moonshot' due to", "heartbeat to the rendezvous 'JOB' due to"},
	{"wandb: Currently logged in as: alan (acme). Use", "wandb: Currently logged in as: USER (JOB). Use"},
	{"ssh: connect to host kestrel port 22: No route", "ssh: connect to host HOST port 22: No route"},
	{"[1704164645.123456] [kestrel:412  :0] ib_md.c:349 UCX ERROR", "[1704164645.123456] [HOST:412  :0] ib_md.c:349 UCX ERROR"},
	{"uid=1001(alan) gid=1001(acme) groups=0(root)", "uid=1001(USER) gid=1001(USER) groups=0(root)"},
	{"User: arn:aws:iam::918273645501:user/alan is denied", "User: arn:aws:iam::ID:user/USER is denied"},
	{"no projects/moonshot/zones/us-central1-a", "no projects/JOB/zones/us-central1-a"},
	{"git clone git@github.com:acme/moonshot.git", "git clone git@github.com:PATH/PATH.git"},
	{"c++ -I/srv/acme -L/opt/moon/lib -I/usr/include", "c++ -I/srv/PATH -L/opt/PATH/lib -I/usr/include"},
	{"at %2Fhome%2Falan%2Fmoonshot now", "at %2Fhome%2FUSER%2FPATH now"},
	{`C:\Users\alan\moonshot\train.py, 'D:\\acme\\data'`, `C:\Users\USER\PATH\train.py, 'D:\\PATH\\data'`},
	{"kes17: Traceback", "HOST: Traceback"},
	{"export MASTER_ADDR=kestrel MASTER_PORT=29500", "export MASTER_ADDR=HOST MASTER_PORT=29500"},
	{"torchrun --rdzv-endpoint kestrel:29400 --rdzv-id=moonshot plan_b.py", "torchrun --rdzv-endpoint HOST:29400 --rdzv-id=JOB PATH.py"},
	{"nfs: server filer-2 not responding", "nfs: server HOST not responding"},
	{"mount filer:/export/acme failed", "mount HOST:/export/PATH failed"},
	{"subsystem nqn.2016-06.com.acme:array7 is gone", "subsystem ID is gone"},
	{"mail a.turing@acme.com.", "mail USER@HOST.DOMAIN."},
	{"alan@kestrel:~/moonshot$ ls", "USER@HOST:~/PATH$ ls"},
	{"GET https://vault.acme.io:8200/v1/moonshot failed", "GET https://HOST.DOMAIN:8200/v1/PATH failed"},
	{"reading s3://acme-models/moonshot/last.pt", "reading s3://HOST/PATH/last.pt"},
	{`File "/home/alan/moon shot/plan_b.py", line 7, in main`, `File "/home/USER/PATH/PATH.py", line 7, in main`},
	{"/home/alan/.conda/envs/moon/lib/python3.11/site-packages/torch/nn/modules/sparse.py:9", "/home/USER/.conda/envs/PATH/lib/python3.11/site-packages/torch/nn/modules/sparse.py:9"},
	{"/usr/lib/python3.11/site-packages/moonshot/plan_b.py", "/usr/lib/python3.11/site-packages/PATH/PATH.py"},
	{"LD_LIBRARY_PATH=/opt/acme/lib:/usr/local/cuda-12.4/compat", "LD_LIBRARY_PATH=/opt/PATH/lib:/usr/local/cuda-12.4/compat"},
	{"wrote /scratch/acme/moon_rank_17 and moon/shot_3.pkl", "wrote /scratch/PATH/PATH_rank_17 and PATH/PATH_3.pkl"},
	{"\x1b[36m/data/moonshot\x1b[0m", "\x1b[36m/data/PATH\x1b[0m"},
	{"link/ether 0c:42:a1:5e:77:01 brd ff:ff:ff:ff:ff:ff", "link/ether MAC brd ff:ff:ff:ff:ff:ff"},
	{"Port GUID: 0x0c42a103005e7701, or 0c42:a103:005e:7701", "Port GUID: GUID, or GUID"},
	{"Serial Number : 1652223001234", "Serial Number : SERIAL"},
	{"docker-" + strings.Repeat("4f9a", 16) + ".scope", "docker-CONTAINER.scope"},
}

func TestNamesInText(t *testing.T) {
	for _, test := range namedLines {
		table := seeded(1)
		got := table.Text(test[0])
		if outline(got) != test[1] {
			t.Errorf("%s\n got %s\nwant %s", test[0], outline(got), test[1])
		}
		if again := table.Text(got); again != got {
			t.Errorf("%s\nbecomes %s", got, again)
		}
	}
}

func TestAddressesAndIDsInText(t *testing.T) {
	for _, test := range [][2]string{ // the line, and what must go
		{"Using eth0:10.20.30.40<0>", "10.20.30.40"}, {"(Worker pid=7, ip=10.20.30.40) hi", "10.20.30.40"}, {"connect to 3.14.15.92 failed", "3.14.15.92"},
		{"route 10.20.30.0/24 dev eth0", "10.20.30.0"}, {"log.10.20.30.40.txt", "10.20.30.40"}, {"10.20.30.40@o2ib:/fs", "10.20.30.40"},
		{"ib0:fe80::e42:a1ff:fe5e:7701%ib0<0>", "e42:a1ff"}, {"[2001:db8:77::5]:29500", "db8:77"}, {"remoteGidsfe80::e42:a1ff:fe5e:7701", "e42:a1ff"},
		{"localGid ::ffff:10.20.30.40 remoteGids::ffff:10.20.30.41", "10.20.30.4"}, {"0000:0000:0000:0000:0000:ffff:0a14:1e28", "0a14:1e28"},
		{"GID 3 (0/281E140AFFFF0000)", "281E140A"}, {"1: 281E140A:733C 00000000:0000", "281E140A"}, {"enx0c42a15e7701: up", "0c42a15e7701"},
		{"GPU-5fd4a087-1b2c-4d3e-8f90-123456789abc", "5fd4a087"}, {"ip-10-20-30-40 is down", "10-20-30-40"},
	} {
		table := seeded(2)
		got := table.Text(test[0])
		if strings.Contains(got, test[1]) || table.Text(got) != got {
			t.Errorf("%s\nbecomes %s\nand then %s", test[0], got, table.Text(got))
		}
	}
}

func TestWhatIsNoNameStays(t *testing.T) {
	table := seeded(3)
	for _, name := range []string{"root", "ubuntu", "node", "gpu", "train", "nccl", "gpu0", "eth0", "H100"} {
		table.Snapshot(facts.Snapshot{Nodes: []facts.Node{{Host: facts.Host(name)}}})
		table.Text("/home/" + name + " user=" + name)
	}
	for line := range strings.Lines(`NCCL version 2.26.5.1+cuda12.4, 2.26.5.1, cuFile 1.13.1.3, nvidia-curand-cu12==10.3.5.147, libcublas.so.12.4.5.8
MLNX_OFED_LINUX-24.10-1.1.4.0 on 5.15.153.1-microsoft-standard, Driver Version: 535.104.05
GPU0 at 0000:3b:00.0 and 00000000:3B:00.0, 12:00:01.123456, 2025-03-03T12:00:01, [ 1234.567890]
the root of the train job on this node has no gpu, says nccl on ubuntu; NVIDIA H100 80GB HBM3
transport/net_ib.cc:1696 NCCL WARN NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/RoCE ; OOB eth0:127.0.0.1<0>
Channel 00/0 : 0[0] -> 1[1] via P2P/CUMEM/read, 12 GB/s, send/recv, Trees [0] 1/-1/-1->0->-1
frame #0: c10::Error::Error(c10d::Store, std::bad_alloc) + 0x57 (0x7f3a2c0d5897 in /usr/lib/x86_64-linux-gnu/libc.so.6)
docker0:172.17.0.1<0> 0.0.0.0:29500 [::]:29500 ::1 localhost:29500 mask 255.255.255.0
/proc/driver/nvidia-fs/stats /sys/class/infiniband/mlx5_0 /dev/shm/nccl-12 /etc/nccl.conf /var/log/syslog
torch.distributed.elastic.multiprocessing.errors.ChildFailedError: see https://pytorch.org/docs/stable/elastic/errors.html
[rank3]: ranks[0-7] mlx5_[0-3] shape[1,2] [PG ID 0 PG GUID 0(default_pg) Rank 3] commId 0x9f3a2c0d58971234
server: connection refused by the remote host, NCCL_CUMEM_HOST_ENABLE=0, enp3s0f1np1, python train.py`) {
		if got := table.Text(line); got != line {
			t.Errorf("%sbecomes\n%s", line, got)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, test := range namedLines {
		f.Add(test[0])
	}
	f.Add("10.0.0.0/8 ::ffff:1.2.3.4 fe80::1/64 GID 3 (0/281E140AFFFF0000) GPU-6a")
	f.Fuzz(func(t *testing.T, text string) {
		for r := range serialNumber + 1 {
			if alias := (rewriter{Table: seeded(4)}).as(r, text); alias == "" && text != "" {
				t.Errorf("%q vanishes in role %d", text, r)
			}
		}
	})
}
