- id: promise
  title: What a collective promises
