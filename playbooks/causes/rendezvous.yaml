
- id: rendezvous.unreachable
  title: The master cannot be reached
  advice:
    - kind: test
      text: TODO

- id: rendezvous.port-in-use
  title: The rendezvous port is taken
  advice:
    - kind: test
      text: TODO

- id: rendezvous.name-resolution
  title: A host name resolves wrongly
  advice:
    - kind: test
      text: TODO
