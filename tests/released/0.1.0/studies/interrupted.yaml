runner: extraction
metric: f1
settings:
  model: ../model
  batch: 1
  dropout: 0.1
  checkpoint_seconds: 0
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
