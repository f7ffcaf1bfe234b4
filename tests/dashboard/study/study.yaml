name: toy
command: [awk, -v, "adapter={adapter}", -v, "model={model}", -v, "precision={precision}",
          -v, "rank={rank}", -v, "seed={seed}", -f, trainer.awk]
inputs: [trainer.awk]
metric: f1
seeds: [1, 2, 3]
margin: 0.02
axes:
  adapter: [lora, dora]
  model: [small, large-v2]
  precision: [bf16, fp16]
  rank: [8, 16, 128]
exclude:
  - {model: large-v2, precision: fp16, rank: 128, reason: too big}
