package redact

import "strings"

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// isCommon is true of a word that tells nothing about a site. A host or user of that name is replaced
// only where a name must stand, and a folder of that name is kept.
func isCommon(word string) bool {
	stem := word[:span(word, 0, letter)]
	switch {
	case !hasAny(word, letter):
		return len(word) < 10 || !isAll(word, digit) // a serial number is longer
	case stem == word:
		return len(word) <= 2 || lookUp(commonWords, word) || lookUp(packages, word) || lookUp(packageFolders, word) ||
			lookUp(commonWords, strings.TrimSuffix(word, "s"))
	}
	return lookUp(commonWords, word) || lookUp(counted, stem) && isAll(word[len(stem):], digit) || lookUp(numbered, stem) && isNumbering(word[len(stem):])
}

// isNumbering is true of what follows the stem in eth0, mlx5_1, enp3s0f1np1 and python3.11, and false for cpu001 and ib1rack.
func isNumbering(text string) bool {
	for at := 0; at < len(text); {
		number := span(text, at, digit)
		next := span(text, number, letter|joiner)
		if number == at || number-at > 3 || at == 0 && number > 1 && text[0] == '0' || next-number > 2 || strings.Contains(text[number:next], "-") {
			return false
		}
		at = next
	}
	return true
}

func allSegments(word string, test func(string) bool) bool {
	for segment := range strings.FieldsFuncSeq(word, func(r rune) bool { return r == '-' || r == '_' || r == '.' }) {
		if !test(segment) {
			return false
		}
	}
	return true
}

var (
	counted  = setOf(`rank step epoch`)
	numbered = setOf(`default local eth ib ibp ibs en eno enp ens em bond br docker virbr cni veth vlan usb net mlx rdma rdmap roce rocep rxe efa
		hca uverbs umad nvme sda md dm loop raid ext nfs cpu numa cuda cu nvidia nvswitch nvlink sm python py cp lib x ipv tcp udp ip v sha
		miniconda anaconda miniforge float bfloat int uint fp bf utf gen pg attempt hwmon pci tty pts stage zero gcc ubuntu el`)

	commonWords = setOf(`a10 a30 a40 a100 a800 b100 b200 b300 gb200 gb300 gh200 h20 h100 h200 h800 l4 l40 l40s t4 v100 c10 c10d p2p aarch64 amd64 arm64 o2ib s3 k8s
		abort active adapter address admin after agent all allgather alloc allreduce alltoall amazon and any api app apps archive args assigned async
		backend backup backward bad barrier base bash batch baton beegfs before bench benchmark besteffort big bin block boot bootstrap bridge broadcast broken btrfs buffer build
		bundle burstable bus busy byte cache call cancelled cannot capture ceph cgroup channel check checkpoint child ckpt class client close closed cloud cluster code collective comm
		command common communicator compat compile complete compute conda conf config connect connected connection container containerd controller copy core count cpp cpu cri
		cublas cudart cudnn cufile current daemon data dataloader dataset ddp dead debug default demo denied dev device dgx direct directory disk dist dmesg docker done down driver
		drop dump efa efs elastic empty end engine entry entrypoint env envs epoch err error etc ethernet eval event example exception exit exp experiment export ext extension
		fabric fail failed failure false fast fatal fault file final finetune first flight for forward found from frozen fsdp fsx full fuse gateway gather gds gdscheck
		gdsio get global gnu good gpfs gpu group guest hang head health healthy hgx high home host hostname hpc hpcx hub idle image import include index inference infiniband info init input install
		interface internal invalid job journal json kern kernel key kill killed kmsg kubelet kubepods lab last latest launch launcher layer leader lib libexec libfabric library limit line
		link linux list load loader local localdomain lock log login loop loopback lost low lustre machine main manager map mapper master max media mem memory message meta min
		misc mismatch missing mlx mnt model module monitor mount mpi mpiexec mpirun name native nccl net network new next nfs nic nobody node none not null number nvlink nvme nvrm nvshmem
		ofi old only open openmpi operation opt optimizer option ordered other out output overlay package parent pasted path pci pcie peer pending perf pid pipe plugin pod pool port pretrain
		primary private proc process prod project proxy public pyenv python queue raid rail rank ras rdma read ready receive record recorder recv reduce refused release remote
		rendezvous report request reset resolv result retry retrying ring role root route run runner running runtime save sbatch sbin scatter scope scratch script send sendrecv
		server service session set setup shard share shared sharp shell shm signal site size slice slot slow slurm slurmd slurmstepd small snap socket software source spack spawn spool src srun srv
		stack stall standard start state stats status stderr stdin stdout step stop storage store stream string stub success support switch sync sys syslog system systemd target task tcp
		team temp tensor terminated test text the thread time timed timeout tmp tmpfs tool topo topology torchelastic torchrun total trace traceback train trainer training transport tree true type
		ubuntu ucx unknown unstick third party graph platform operator manual ssd val artifact feedstock rccl hipify libtorch checkpointing smoke single use user usr util value var venv verbs version virtual vol volume wait warn warning watchdog weight weka wekafs with work worker workspace world write xfs xid zero zfs`)

	// packages are public software, whose files are no secret.
	packages = setOf(`torch pytorch torchvision torchaudio torchtitan torchtune aten c10 caffe2 gloo tensorpipe triton nvidia nccl cuda cupy kvikio apex deepspeed megatron nemo
		transformer_engine transformers accelerate datasets tokenizers safetensors huggingface_hub peft trl diffusers timm lightning pytorch_lightning lightning_fabric fairscale fairseq
		composer colossalai horovod ray vllm sglang tensorrt_llm flash_attn xformers bitsandbytes jax jaxlib xla flax tensorflow keras paddle mmcv mmengine detectron2 numpy scipy
		pandas pyarrow sklearn mpi4py wandb mlflow tensorboard hydra omegaconf click fire typer tqdm requests urllib3 aiohttp httpx boto3 botocore fsspec grpc zmq uvloop filelock
		setuptools pip pytest psutil pynvml yaml multiprocessing concurrent asyncio importlib`)
	packageFolders = setOf(`csrc distributed nn utils _utils cuda autograd optim _dynamo _inductor compile_worker _tensor multiprocessing futures parallel elastic
		core comm launcher runtime transport common sdk src lib include _private executor worker engine device_communicators torch gloo aten c10 util third_party`)
	publicFiles = setOf(`distributed_c10d.py c10d_logger.py _functional_collectives.py file_baton.py cpp_extension.py resource_tracker.py pynccl.py pynccl_wrapper.py
		threading.py selectors.py ssl.py subprocess.py contextlib.py runpy.py popen_fork.py serialization.py dynamic_rendezvous.py static_tcp_rendezvous.py
		c10d_rendezvous_backend.py local_elastic_agent.py parallel_state.py custom_all_reduce.py nsswitch.conf os-release ld.so.conf ld.so.cache ld.so.conf.d
		modprobe.d sysctl.d security fstab nv-fabricmanager fabricmanager.log fabricmanager.cfg nvidia-smi nvcc ninja cc1plus cicc ptxas`)

	// libraryWords make up the names of public libraries, with the common words.
	libraryWords = setOf(`stdc gcc pthread gomp iomp5 python3 ibverbs rdmacm mlx4 mlx5 rdmav34 fabric hcoll ucp ucs uct ucc pmix pal rte orte numa uv
		cublasLt cufft curand cusolver cusparse cupti nvrtc nvToolsExt nvJitLink gdrapi peermem uvm amdhip64 hsa runtime64 tuner profiler gib fastrak tcpx deps pjrt mkl`)

	extensions = setOf(`py pyc ipynb sh sbatch slurm yaml yml json jsonl toml xml conf cfg ini log out err txt csv tsv pt pth ckpt safetensors distcp bin idx npy npz pkl pickle
		h5 hdf5 parquet arrow tar gz tgz zst xz bz2 zip sqsh sif jpg jpeg png wav mp4 dump tmp sock git previous`)
	sourceExtensions = setOf(`.c .cc .cpp .cxx .h .hpp .cu .cuh`)

	homes    = setOf(`home homes Users users user u`)
	notUsers = setOf(`home homes users user shared data`)

	// programs begin the names by which the rules know a job's process. Aliases of such names begin with them too.
	programs = strings.Fields(`train python vllm sglang`)

	// systemFolders hold nothing of a site's own, other than sitesFolders.
	systemFolders = strings.Fields(`/proc/ /sys/ /dev/ /bin/ /sbin/ /lib/ /lib64/ /usr/bin/ /usr/sbin/ /usr/lib/ /usr/lib64/ /usr/include/ /usr/local/cuda/ /usr/local/cuda-
		/run/udev/ /opt/amazon/ /opt/hpcx/ /opt/mellanox/ /opt/nvidia/ /opt/pytorch/`)
	sitesFolders = strings.Fields(`/sys/fs/cgroup/ /dev/shm/ /dev/mapper/ /dev/disk/ /proc/self/root/ /proc/self/cwd/`)

	// sharedHosts are public, but a path on them names its owner.
	sharedHosts  = setOf(`github.com huggingface.co wandb.ai docker.io nvcr.io`)
	publicOwners = setOf(`nvidia pytorch aws microsoft deepspeedai ray-project vllm-project huggingface docs`)
	publicHosts  = setOf(`localhost localhost.localdomain ip6-localhost github.com huggingface.co wandb.ai docker.io nvcr.io pytorch.org docs.pytorch.org nvidia.com www.nvidia.com
		docs.nvidia.com developer.nvidia.com docs.ray.io docs.vllm.ai docs.python.org www.open-mpi.org slurm.schedmd.com kubernetes.io www.tensorflow.org`)

	sureEndings   = setOf(`com org edu gov mil localdomain`)
	likelyEndings = setOf(`net io ai cloud dev local internal lan corp intra cluster svc hpc example invalid test co eu us uk de fr ch it nl se no fi dk es at cz ru cn jp kr tw hk sg in au ca br il sa ae`)

	// These words come before a name of their sort.
	hostWords    = setOf(`host hostname node nodes server pod machine`)
	userWords    = setOf(`user username`)
	addressWords = setOf(`to from on at peer via addr address ip inet host server master nameserver gateway src dst remote local ping ssh endpoint client`)
	versionWords = strings.Fields(`version release nccl cuda cudnn cufile cublas nvidia ofed driver firmware fw gds torch lib cu1`)
	notHosts     = setOf(`glibc glibcxx cxxabi gcc ibverbs sha plt got tcp if`)
	noValues     = setOf(`none null nil true false unknown n na default auto`)
)
