command: [awk, -v, "adapter={adapter}", -v, model=small, -v, "precision={precision}",
          -v, rank=8, -v, "seed={seed}", -f, trainer.awk]
inputs: [trainer.awk]
metric: f1
seeds: [1, 2]
axes:
  adapter: [lora, dora]
  precision: [bf16, fp16]
