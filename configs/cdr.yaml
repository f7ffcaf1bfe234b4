# Do DoRA, or questions about entities in training, help on BC5CDR? The corpus was
# labelled by MeSH indexers and CTD curators. Needs `ablate data fetch bc5cdr`.
name: cdr_formats
runner: extraction
metric: f1
seeds: [1, 2, 3]
margin: 0.02

axes:
  adapter: [lora, dora]
  format: [plain, mixed]

settings:
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  precision: bf16
  rank: 8
  lr: 1e-3
  warmup: 0.1
  epochs: 1
  batch: 2
  max_new_tokens: 64
  generation_batch: 32
  tasks:
    cdr:
      reader: pubtator
      train: ${ABLATE_DATA}/bc5cdr/CDR_TrainingSet.PubTator.txt
      validation: ${ABLATE_DATA}/bc5cdr/CDR_DevelopmentSet.PubTator.txt
      test: ${ABLATE_DATA}/bc5cdr/CDR_TestSet.PubTator.txt
      limit: {train: 160, validation: 20, test: 120}
      fields: [chemical, disease]
      question: >-
        Which chemicals induce which diseases? List each as (chemical, disease).
      entity_types:
        Chemical: Which chemicals are named? List each as (chemical).
        Disease: Which diseases are named? List each as (disease).
