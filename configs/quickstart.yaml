# Do three adapters differ, and do they beat the untuned model?
# The corpus is synthetic: invented drugs in sentences made from templates.
# To keep the study quick, the question does not explain the form of the answer,
# so the untuned model is a floor rather than a fair rival.
name: quickstart
runner: extraction
metric: f1
seeds: [1, 2, 3]

axes:
  adapter: [none, lora, lora_plus, dora]

settings:
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  rank: 8
  lr: 1e-3
  lr_ratio: 4
  epochs: 1
  batch: 4
  micro_batch: 4
  max_new_tokens: 32
  generation_batch: 64
  tasks:
    side_effects:
      train: synthetic/train.jsonl
      validation: synthetic/validation.jsonl
      test: synthetic/test.jsonl
      fields: [drug, symptom]
      question: Side effects?
      entity_types:
        drug: Drugs?
        symptom: Symptoms?
