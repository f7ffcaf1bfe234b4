# A study that is hard on a page: long names, many columns, and every outcome.
name: entities
command: [awk, -v, "model={model}", -v, "parts={system}", -v, "rank={rank}",
          -v, "seed={seed}", -f, trainer.awk]
inputs: [trainer.awk]
metric: f1
seeds: [1, 2, 3]
margin: 0.02
retries: 0
axes:
  model:
    - google-bert/bert-base-cased
    - microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext
  system: [Full, "- w/o CRF"]
  rank: [4, 16, 64]
exclude:
  - {model: google-bert/bert-base-cased, system: "- w/o CRF", rank: 4, reason: too slow}
criteria:
  complete: Are all the entities there?
  exact: Do their ends fall in the right places?
