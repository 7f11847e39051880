id: list-notes
toolkits: [Terminal]
instruction: Which notes did I write last week?
seed:
  user: ines
  files:
    - {path: /home/ines/notes/monday.txt, content: "Call the printer.\n", age: 5d}
