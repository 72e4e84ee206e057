- name: sample
  title: Timeouts at step 5
  level: 1
  symptom: run-hang
  page: My job ran a few steps, then rank 0 printed a watchdog timeout. Is its node bad?
  bundle: sample.unstick
  origin: Recorded from PyTorch on a real GPU.
  causes: [collective.rank-absent]
  decoys:
    - {cause: gpu.fault, why: No Xid or CUDA error appears.}
  hints: [Who is waiting for whom?]
  moral: The rank that times out is usually a victim.
  lessons: [promise]
