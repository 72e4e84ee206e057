# What frameworks print only once their ranks work together. These lines show that start-up is over in a log that has
# none of NCCL's. See store.yaml for the ids.

- id: met-training
  literals: ["RunningAvgSamplesPerSec", "'learning_rate': ", "'train_runtime': ", "Train Epoch: ", "it/s, loss=", "s/it, loss=", "it/s, v_num=", "s/it, v_num=", train_step_timing]
  pattern: 'PerSec=\d|\{.loss.: .?\d|.train_runtime.: .?\d|Train Epoch: \d.*(?i:loss)|\| [1-9]\d*/\d+ \[.*(?:loss|v_num)=|train_step_timing in s[=:]'
  example: "{'loss': 1.91, 'learning_rate': 2e-05, 'epoch': 0.01}"
  started: true
  summaries: [The job has run training steps.]

# torchvision's recipes.
- id: met-recipes
  literals: ["  max mem: "]
  example: "Epoch: [3]  [ 20/500]  eta: 0:04:11  time: 0.5120  data: 0.0001  max mem: 21004"
  started: true
  summaries: [The job has run training steps.]

# No pattern, since a long log has millions of these.
- id: met-megatron
  literals: [elapsed time per iteration]
  example: " iteration 10/ 500 | consumed samples: 2560 | elapsed time per iteration (ms): 812.1 | lm loss: 6.1E+00 |"
  started: true
  summaries: [The job has run training steps.]

- id: met-requests
  literals: [Starting vLLM API server, Avg generation throughput, The server is fired up and ready]
  example: "The server is fired up and ready to roll!"
  started: true
  summaries: [The server has started its workers and takes requests.]
