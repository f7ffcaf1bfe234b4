# Which adapter, at its default rate and rank, best finds chemicals and diseases
# after 100 abstracts? Sized for a CPU. Needs `ablate data fetch bc5cdr`,
# which MeSH indexers and CTD curators labelled.
name: adapters
runner: tagging
metric: f1
budget: 48

axes:
  adapter: [lora, lora_plus, rslora, dora, pissa, ia3]
  model:
    bert_tiny: {model: google/bert_uncased_L-2_H-128_A-2}
    minilm: {model: sentence-transformers/all-MiniLM-L6-v2}

settings:
  precision: bf16
  train: ${ABLATE_DATA}/bc5cdr/CDR_TrainingSet.PubTator.txt
  validation: ${ABLATE_DATA}/bc5cdr/CDR_DevelopmentSet.PubTator.txt
  test: ${ABLATE_DATA}/bc5cdr/CDR_TestSet.PubTator.txt
  limit: {train: 100, validation: 20, test: 100}
  epochs: 1
  batch: 1
  head_lr: 5e-3
  model_dropout: 0
