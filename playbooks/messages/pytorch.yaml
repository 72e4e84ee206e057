- id: watchdog-timeout
  literals: [Watchdog caught collective operation timeout]
  example: "[Rank 3] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE) ran for 600014 milliseconds"
  symptom: run-hang
  summaries: [A collective timed out. The rank that says so was waiting for another.]

- id: python-traceback
  literals: [Traceback (most recent call last)]
  example: "[rank1]: Traceback (most recent call last):"
  symptom: run-hang
  summaries: [A Python exception was raised.]

- id: slurm-cancelled
  literals: [" CANCELLED AT "]
  example: "slurmstepd: error: *** STEP 812.0 ON node1 CANCELLED AT 2026-03-01T10:00:00 DUE TO TIME LIMIT ***"
  symptom: run-hang
  summaries: [Slurm ended the job.]
