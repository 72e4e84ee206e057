- id: collective.bypass
  title: Some traffic does not go through NCCL
  owner: user
  role: no-fault
  advice:
    - kind: test
      when: custom_all_reduce
      text: Start vLLM or SGLang with --disable-custom-all-reduce. If the hang goes, look at peer access between the GPUs.
    - kind: test
      when: nvshmem
      text: Run once on NCCL alone, with DeepEP or the other user of NVSHMEM switched off. If the hang goes, have NVSHMEM log its set-up.
      set: [NVSHMEM_DEBUG=INFO]
    - kind: test
      text: A clean run of nccl-tests says nothing about this traffic.
