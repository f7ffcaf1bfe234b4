# The five axes of kg.yaml, small enough for a CPU: two small models, on
# generated versions of its three tasks. The questions are short to save time,
# so they do not explain the form of the answer; training teaches it.
name: kg_small
runner: extraction
metric: f1
seeds: [1]

axes:
  adapter: [lora, dora]
  model:
    smollm2: {model: HuggingFaceTB/SmolLM2-135M-Instruct}
    distilgpt2: {model: distilbert/distilgpt2}
  precision: [bf16, fp16]
  format: [mixed, pipeline, stepwise]
  training: [separate, joint]
exclude:
  - {model: smollm2, format: stepwise, reason: it would take 20 minutes more}

settings:
  rank: 8
  alpha: 32
  lr: 2e-3
  warmup: 0.1
  epochs: 1
  batch: 2
  max_length: 256
  max_new_tokens: 48
  generation_batch: 32
  tasks:
    genes:
      cup_task: 1
      train: synthetic/genes/train.jsonl
      validation: synthetic/genes/validation.jsonl
      test: synthetic/genes/test.jsonl
      limit: &limit {train: 60, validation: 8, test: 24}
      fields: [gene, change, disease]
      labels: {change: [GOF, LOF, COM, REG]}
      question: Gene changes?
      stepwise_question: Entities, gene changes?
      entity_types: {gene: "Genes?", disease: "Diseases?"}
    chemicals:
      cup_task: 2
      train: synthetic/chemicals/train.jsonl
      validation: synthetic/chemicals/validation.jsonl
      test: synthetic/chemicals/test.jsonl
      limit: *limit
      fields: [chemical, disease]
      question: Side effects?
      stepwise_question: Entities, side effects?
      entity_types: {chemical: "Chemicals?", disease: "Diseases?"}
    interactions:
      cup_task: 3
      train: synthetic/interactions/train.jsonl
      validation: synthetic/interactions/validation.jsonl
      test: synthetic/interactions/test.jsonl
      limit: *limit
      fields: [drug, interaction, target]
      labels: {interaction: [advise, effect, int, mechanism]}
      question: Interactions?
