# Chemical-induced diseases in PubMed abstracts, on a subset of BC5CDR.
# The corpus was labelled by MeSH indexers and CTD curators. ABLATE_DATA names
# the folder that holds bc5cdr/.
name: cdr
runner: extraction
metric: f1
seeds: [1]

axes:
  adapter: [none, lora, dora]

settings:
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  rank: 8
  lr: 1e-3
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
      limit: {train: 140, validation: 10, test: 70}
      fields: [chemical, disease]
      question: >-
        Which chemicals induce which diseases? List each as (chemical, disease).
      entity_types:
        Chemical: Which chemicals are named? List each as (chemical).
        Disease: Which diseases are named? List each as (disease).
