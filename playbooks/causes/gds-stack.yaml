
- id: gds.torch-too-old
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.not-installed
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.config-invalid
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.platform-unsupported
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.gpu-unsupported
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.driver-not-loaded
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.version-mismatch
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.compat-mode
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.container
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.transport-missing
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.buffer
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.io-errors
  title: TODO
  advice:
    - {kind: test, text: TODO}
