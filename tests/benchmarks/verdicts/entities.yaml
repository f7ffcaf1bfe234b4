# A two-layer BERT learns to find chemicals and diseases in abstracts. Needs
# `ablate data fetch bc5cdr`, which MeSH indexers and CTD curators labelled.
name: entities
runner: tagging
metric: f1
seeds: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]

axes:
  lr: [1e-3, 2e-3]
  scheme: [bio, bioes]
  model_dropout: [0, 0.1]

settings:
  model: google/bert_uncased_L-2_H-128_A-2
  train: ${ABLATE_DATA}/bc5cdr/CDR_TrainingSet.PubTator.txt
  test: ${ABLATE_DATA}/bc5cdr/CDR_TestSet.PubTator.txt
  limit: {train: 64, test: 100}
  adapter: full
  attention_dropout: 0
  head_lr: 1e-2
  epochs: 1
  batch: 2
  max_length: 128
