
- id: gds.unwritten
  title: TODO
  advice:
    - {kind: test, text: TODO}

- id: gds.unaligned
  title: TODO
  advice:
    - {kind: test, text: TODO}
