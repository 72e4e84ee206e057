- id: overlap
  title: Overlapping communication with computation
  steps: [slow 3.1, slow 4.4, slow 7.1, slow 7.2]
  pages:
    - figure: buckets
      text: >-
        A training step has a forward pass, then a backward pass that yields gradients, layer by layer. All GPUs must sum those
        before the next step. PyTorch's DistributedDataParallel (DDP) does not wait for the last layer: it fills a bucket with
        gradients, sends it, and computes on. Step through, then turn overlap off.
    - figure: step-timeline
      text: >-
        Communication costs you only the part that sticks out after the backward pass. So a network can lose some speed with
        little sign, and then suddenly set the pace. Slow the network a notch at a time, and watch the GPU's wait. The model
        assumes that messages do not slow the computing; in life they do, a little.
    - figure: bucket-sizes
      text: >-
        Every message pays a fixed delay, so tiny buckets waste time. But a bucket leaves only when it is full, so huge ones start
        late, and the last has nothing to hide behind. DDP's bucket_cap_mb is {bucket} unless you set it.
    - text: >-
        On call, much time in NCCL is no fault by itself: ask whether the step got longer. A normal step does not prove that the
        network is well, either. `unstick --symptom slow` looks for small messages, and for CUDA_LAUNCH_BLOCKING, which ends all
        overlap. `unstick model` shows how much your own job can hide.
  quizzes:
    - figure: step-timeline
      text: A profile shows {compute} of computing and {communication} of all-reduce in each step. With overlap on, as is usual, how long is the step?
      replies:
        - label: About {sum}
          why: That is their sum, which you pay with overlap off. With it on, both run at once, and the step takes {step}.
        - label: About {step}
          right: true
          why: The all-reduces fit within the backward pass. Only the last bucket sticks out, by {exposed}, so a faster network would gain next to nothing.
        - label: About {communication}
          why: Overlap hides communication behind computing. It cannot make the step shorter than the {compute} of computing.
    - figure: bucket-sizes
      text: A step takes {step} with buckets of {bucket}. To send fewer messages, someone puts all the gradients in one bucket. What happens?
      replies:
        - label: The step gets longer
          right: true
          why: That bucket is full only when the backward pass ends, so nothing overlaps. The step takes {large_step}.
        - label: The step gets shorter
          why: One message does save fixed delays, but they were hidden anyway. Now the whole transfer is in the open, and the step takes {large_step}.
        - label: Nothing, as the bytes are the same
          why: The bytes are the same, but they leave later. The step grows to {large_step}.
