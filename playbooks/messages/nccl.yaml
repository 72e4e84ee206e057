# Lines that name no cause by themselves. One with a symptom is an effect; one without is harmless.
# The connections rule reads the peer and the reason of those whose id starts with "connect-".

- id: connect-failed
  literals: [": Connect to ", ": connect to "]
  pattern: '[Cc]onnect to (?P<peer>[0-9a-fA-F:.]+)(?:%[^<]*)?<(?P<port>\d+)> (?:failed : |returned (?:\d+\()?)(?P<reason>[A-Z][A-Za-z ]*[a-z])'
  example: "NCCL WARN socketStartConnect: Connect to 192.0.2.1<51675> failed : Network is unreachable"
  symptom: init-hang
  summaries: [A connection to another rank failed.]

- id: connect-failed-unnamed
  literals: [": connect returned ", "Call to connect returned "]
  pattern: 'connect returned (?P<reason>[A-Z][A-Za-z ]*[a-z])'
  example: "NCCL INFO socketPollConnect: connect returned Connection refused, retrying (1/34) after sleep for 100 msec"
  symptom: init-hang
  summaries: [A connection to another rank failed.]

- id: init-failed
  literals: ["INFO bootstrap.cc:"]
  pattern: 'bootstrap\.cc:\d+(?: \(\w+\))? -> [1-6]'
  example: "NCCL INFO bootstrap.cc:273 -> 2"
  symptom: init-hang
  summaries: [NCCL's bootstrap ended in an error.]

- id: peer-closed
  literals: [Connection closed by remote peer]
  example: "NCCL WARN socketProgress: Connection closed by remote peer node-b<40022>"
  symptom: run-hang
  suspects: [job.rank-crashed]
  summaries: ["A peer closed its connection. This is an effect, so read that peer's log."]

- id: teardown
  literals:
    - Could not receive type from localRank
    - Failed to execute operation Close
    - Accept failed Resource temporarily unavailable
  example: "NCCL WARN [Service thread] Could not receive type from localRank 0, res=3, closed=0"
  summaries: [Proxy threads say this when a communicator is torn down.]

- id: unused-feature
  literals: [lib wrapper not initialized, rma_socket requires GDRCopy, "MSCCL++: Cannot enable"]
  example: "NCCL WARN lib wrapper not initialized."
  summaries: [An optional feature is not available.]
