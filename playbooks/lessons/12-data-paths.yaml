- id: data-paths
  title: "The two data paths: network and storage"
  steps: [slow 2.4, slow 7.3, gds-init 3.2, gds-init 4.1, gds-init 4.2, gds-init 4.3, gds-init 4.4, gds-checkpoint 2.1, gds-checkpoint 2.3,
    gds-checkpoint 3.5, gds-checkpoint 3.7, gds-checkpoint 3.8, gds-checkpoint 3.9, gds-checkpoint 4.1, gds-checkpoint 4.2, gds-checkpoint 4.3,
    gds-checkpoint 4.4, gds-init 1.2, gds-init 2.1, gds-init 2.2, gds-init 2.3, gds-init 3.1, gds-init 3.3, gds-checkpoint 1.2,
    gds-checkpoint 3.1, gds-checkpoint 3.2, gds-checkpoint 3.3, gds-checkpoint 3.4, gds-checkpoint 3.6]
  pages:
    - figure: data-routes
      text: >-
        Data reaches a GPU by two paths. The network carries gradients between GPUs. Storage supplies training data and takes
        checkpoints, the saved state that a job restarts from. Each path has a GPUDirect short cut past host memory. The names are
        alike, but neither helps the other path. Step through the routes.
    - figure: data-bytes
      text: >-
        The two loads have different shapes. Gradients are as large as the model, and a node sends nearly twice that in every step. The data loader reads a
        trickle of text, or more for images. A checkpoint is a rare burst: small on average, but the job may stand still until it
        is written.
    - figure: checkpoint-save
      text: >-
        GPUDirect Storage, GDS, takes out the copy through host memory, and the CPU's work for it. It applies only to code that
        calls its library, cuFile; a plain torch.save does not. When the direct path is missing, cuFile by default makes the copy
        after all, without a word. That is called compat mode.
    - figure: shared-link
      text: >-
        The paths meet when a file server is reached over the link that NCCL uses. A checkpoint, or another job's reads, then takes
        bandwidth from the gradients. It looks like a network fault that comes and goes. Give the files their own link, or the node
        a faster one.
    - text: >-
        On call, first decide which path is slow. If every step is slow, and only on several nodes, start with the network. If GPUs
        idle at saves or while data loads, start with storage. `unstick --symptom slow` checks both, and for a shared link.
        `unstick --symptom gds-checkpoint --storage DIR` checks whether saves go direct.
  quizzes:
    - figure: data-bytes
      text: Every step of a language model is slow on several nodes, and fine on one. A user asks you to install GDS. Will it help?
      replies:
        - label: Yes, it speeds up the gradients
          why: That is GPUDirect RDMA. The {sent} of gradients that a node sends in each step never touch storage.
        - label: Yes, it speeds up the data loader
          why: A node reads only {loaded} of text a step, and did so on one node too. An ordinary loader does not call cuFile, either.
        - label: No, look at the network
          right: true
          why: What a second node adds is gradients on the network, {sent} a step here against {loaded} from storage. GDS is on the other path.
    - figure: checkpoint-save
      text: A node's save takes {copied}, without GDS, to storage that takes {rate}. What gains more?
      replies:
        - label: Turning on GDS
          why: It removes only the copy, which is the small part here. The save would take {direct}.
        - label: Storage that takes {drive}
          right: true
          why: Nearly all the time is the write, so the save falls to {faster}. GDS pays once storage is fast enough for the copy to matter.
