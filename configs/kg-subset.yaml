# One joint adapter for the three real corpora of kg.yaml, on few enough documents
# for a CPU, against the untuned model. kg.yaml says who labelled them.
name: kg_subset
runner: extraction
metric: f1
seeds: [1]

axes:
  adapter: [none, lora]

settings:
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  training: joint
  rank: 8
  alpha: 32
  lr: 1e-3
  warmup: 0.1
  epochs: 1
  batch: 2
  max_length: 576
  max_new_tokens: 48
  holdout: ${ABLATE_DATA}/ai4s/submission.jsonl

  tasks:
    agac:
      cup_task: 1
      reader: pubannotation
      train: ${ABLATE_DATA}/ai4s/task1
      table: ${ABLATE_DATA}/ai4s/task1/train_triad.xlsx
      split: {test: 0.2}
      limit: &limit {train: 36, test: 20}
      fields: [gene, change, disease]
      labels: {change: [GOF, LOF, COM, REG]}
      question: List each (gene, change, disease). A change is GOF, LOF, COM or REG.
    cdr:
      cup_task: 2
      reader: pubtator
      train: ${ABLATE_DATA}/bc5cdr/CDR_TrainingSet.PubTator.txt
      test: ${ABLATE_DATA}/bc5cdr/CDR_TestSet.PubTator.txt
      limit: *limit
      fields: [chemical, disease]
      question: List each (chemical, disease that it induces).
    ddi:
      cup_task: 3
      reader: ddi
      train: ${ABLATE_DATA}/ddi2013/DDICorpus-2013.zip/DDICorpus/Train
      test: ${ABLATE_DATA}/ddi2013/DDICorpus-2013.zip/DDICorpus/Test/Test for DDI Extraction task
      limit: *limit
      fields: [drug, interaction, other_drug]
      labels: {interaction: [advise, effect, int, mechanism]}
      question: >-
        List each (drug, interaction, drug). An interaction is advise, effect, int or
        mechanism.
