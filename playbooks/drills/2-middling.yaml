- name: rank-raises
  title: A network error
  level: 2
  symptom: run-hang
  page: >-
    Job died with "ncclRemoteError: A call failed possibly due to a network error" and "Connection closed by remote peer".
    Please get the network team to look at the switch.
  bundle: rank-raises.unstick
  origin: Recorded from PyTorch 2.11 and NCCL 2.28.9 on a real H100, which two nodes made of namespaces shared.
  causes: [job.rank-crashed]
  decoys:
    - {cause: net.interface-down, why: "A dead link closes nothing: it goes silent. This connection was closed by its other end."}
    - {cause: collective.rank-absent, why: "Rank 1 did miss collective #6, but it is not alive and late. It had raised an exception."}
    - {cause: gpu.fault, why: "Neither log has an Xid or a CUDA error. The exception is the program's own."}
  hints:
    - The error has two halves, and the page quotes one. The other is "or a remote process exiting prematurely".
    - Rank 0 says that its peer hung up. Read the end of the peer's log.
  moral: The loudest error comes from the victims, so find the first error on any rank.
  lessons: [promise, peer-to-peer]
