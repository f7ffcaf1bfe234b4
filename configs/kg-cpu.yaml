# The five axes of kg.yaml on its three real corpora, cut to about three hours of
# one core: two small models, a sample of each corpus, and one epoch. kg.yaml says
# who labelled the data. The questions are short to save time, so they do not
# explain the form of the answer; training teaches it.
name: kg_cpu
runner: extraction
metric: f1
budget: 48

axes:
  adapter: [lora, lora_plus, dora]
  model:
    smollm2: {model: HuggingFaceTB/SmolLM2-135M-Instruct}
    distilgpt2: {model: distilbert/distilgpt2}
  precision: [bf16, fp16]
  format: [mixed, pipeline, stepwise, hinted]
  training: [separate, joint]

settings:
  rank: 8
  alpha: 32
  lr: 5e-4
  lr_ratio: 16
  schedule: cosine
  warmup: 0.1
  epochs: 1
  batch: 1
  clip: 0.5
  max_length: 1024
  max_new_tokens: 128
  generation_batch: 32
  holdout: ${ABLATE_DATA}/ai4s/submission.jsonl

  tasks:
    agac:
      cup_task: 1
      reader: pubannotation
      train: ${ABLATE_DATA}/ai4s/task1
      table: ${ABLATE_DATA}/ai4s/task1/train_triad.xlsx
      split: {test: 0.2}
      limit: &limit {train: 64, test: 32}
      fields: [gene, change, disease]
      labels: {change: [GOF, LOF, COM, REG]}
      question: List each (gene, change, disease).
      stepwise_question: List the diseases, the genes, and each (gene, change, disease).
      entity_types: {gene: List the genes., disease: List the diseases.}
    cdr:
      cup_task: 2
      reader: pubtator
      train: ${ABLATE_DATA}/bc5cdr/CDR_TrainingSet.PubTator.txt
      test: ${ABLATE_DATA}/bc5cdr/CDR_TestSet.PubTator.txt
      limit: *limit
      fields: [chemical, disease]
      question: List each (chemical, disease that it induces).
      stepwise_question: >-
        List the chemicals, the diseases, and each (chemical, disease that it induces).
      entity_types: {chemical: List the chemicals., disease: List the diseases.}
    ddi:
      cup_task: 3
      reader: ddi
      train: ${ABLATE_DATA}/ddi2013/DDICorpus-2013.zip/DDICorpus/Train
      test: ${ABLATE_DATA}/ddi2013/DDICorpus-2013.zip/DDICorpus/Test/Test for DDI Extraction task
      # The answer to one of the next documents is longer than distilgpt2 can read.
      limit: {train: 48, test: 32}
      fields: [drug, interaction, other_drug]
      labels: {interaction: [advise, effect, int, mechanism]}
      question: List each (drug, interaction, drug).
