# The vendor error beside a completion's status. NVIDIA publishes no list for its adapters, so these only name the status that each comes with.

- codes: [81]
  means: 'It comes with status 4 on NVIDIA''s adapters, and adds nothing to it: the adapter could not reach a buffer.'
  role: cause
  because: Go by the status.
  check: Read what that status means.
  command: unstick explain status 4

- codes: [129]
  means: 'It comes with status 12 on NVIDIA''s adapters, and adds nothing to it: packets were never acknowledged.'
  role: depends
  because: Go by the status.
  check: Read what that status means.
  command: unstick explain status 12

- codes: [135]
  means: 'It comes with status 13 on NVIDIA''s adapters, and adds nothing to it: the peer had no buffer ready.'
  role: effect
  because: Go by the status.
  check: Read what that status means.
  command: unstick explain status 13

- codes: [136]
  means: 'It comes with status 10 on NVIDIA''s adapters, and adds nothing to it: the peer refused access to its buffer.'
  role: effect
  because: Go by the status.
  check: Read what that status means.
  command: unstick explain status 10

- codes: [137]
  means: 'It comes with status 11 on NVIDIA''s adapters, and adds nothing to it: the peer could not carry the request out.'
  role: effect
  because: Go by the status.
  check: Read what that status means.
  command: unstick explain status 11

- codes: [138]
  means: 'It comes with status 9 on NVIDIA''s adapters, and adds nothing to it: the peer refused the request as invalid.'
  role: depends
  because: Go by the status.
  check: Read what that status means.
  command: unstick explain status 9

- codes: [244, 245, 249]
  means: 'It comes with status 5 on NVIDIA''s adapters, and adds nothing to it: the request was thrown away after an earlier error.'
  role: effect
  because: Go by the status.
  check: Read what that status means.
  command: unstick explain status 5
