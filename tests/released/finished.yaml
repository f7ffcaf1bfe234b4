runner: extraction
metric: f1
settings:
  model: ../model
  adapter: dora
  batch: 8
  rank: 2
  lr: 0.01
  epochs: 2
  max_new_tokens: 8
  tasks:
    effects:
      train: corpus.jsonl
      split: {test: 4}
      fields: [drug, symptom]
      question: Side effects?
