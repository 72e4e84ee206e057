
- id: gds.fs-unsupported
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.ext4-journal-mode
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.device-unsupported
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.block-integrity
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.open-flags
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.topology
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: storage.full
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: storage.permission
  title: TODO
  advice:
    - {kind: test, text: TODO}
