name: parts
command: [awk, -v, "loss={loss}", -v, "cost={cost}", -v, "seed={seed}", -f, trainer.awk]
inputs: [trainer.awk]
metric: f1
seeds: [1, 2, 3, 4, 5]
axes:
  system:
    full: {loss: 0, cost: 110}
    no_crf: {loss: 0.031, cost: 108}
    no_lexicon: {loss: 0.018, cost: 64}
    no_chars: {loss: 0.001, cost: 95}
    no_pretraining: {loss: 0.124, cost: 111}
    no_dropout: {loss: -0.002, cost: 109}
    no_aux: {loss: 0.009, cost: 82}
labels:
  axes: {system: System}
  levels:
    system:
      full: Full model
      no_crf: w/o CRF
      no_lexicon: w/o lexicon
      no_chars: w/o char CNN
      no_pretraining: w/o pretraining
      no_dropout: w/o dropout
      no_aux: {text: w/o aux loss, latex: 'w/o $\mathcal{L}_\mathrm{aux}$'}
  tasks: {conll: CoNLL, onto: OntoNotes, wnut: WNUT}
  metrics: {precision: P, recall: R, error: Err}
