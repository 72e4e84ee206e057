- cause: host.differs
  means: >-
    Some nodes have another driver, kernel, firmware, setting or link than the rest of the same hardware. A node that
    missed an update, or came back from repair, is the usual reason.
  signs: >-
    It shows only when a whole job's nodes are compared. Trouble that follows one node from job to job points to it.
  looks_like: >-
    Most differences are harmless, so this is only ever a note. One that explains the symptom, such as a slower port
    under a slow job, is reported as that cause instead.
