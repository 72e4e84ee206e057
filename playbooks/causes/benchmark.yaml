
- id: collective.wrong-values
  title: TODO
  role: costs-speed
  advice:
    - {kind: test, text: TODO}
