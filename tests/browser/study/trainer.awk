# A made-up tagger. The CRF helps one model and harms the other, rank helps a
# little, one run crashes and one diverges.
function emit(line) {
  gsub(/`/, "\"", line)
  print line >> ENVIRON["ABLATE_EVENTS"]
}

function tag(task, examples, skill,    i, right, type, gold, output) {
  for (i = 1; i <= examples; i++) {
    right = (i * 37 + length(task) * 11) % examples / examples + 0.08 * (rand() - 0.5) < skill
    type = types[i % 16 + 1]
    gold = "Patients given ⟦" type ": compound " i "⟧ recovered within a week."
    output = right ? gold : "Patients given compound " i " ⟦" type ": recovered⟧ within a week."
    emit("{`split`: `test`, `task`: `" task "`, `example`: `abstract-" i "`, `counts`: {" \
      "`tp`: " right ", `fp`: " !right ", `fn`: " !right ", `tp:" type "`: " right ", `fn:" type "`: " !right \
      "}, `scores`: {`exact_match`: " right ", `confidence`: " skill + 0.1 * rand() "}, " \
      "`input`: `Patients given compound " i " recovered within a week.`, `output`: `" output "`, `gold`: `" gold "`}")
  }
}

BEGIN {
  split("Anatomy Cell Chemical Disease Dosage Drug Duration Form Frequency Gene Mutation " \
    "Organism Procedure Protein Route Symptom", types)
  srand(seed * 7919 + rank * 131 + length(model) * 17 + length(parts))
  large = model ~ /^microsoft/
  skill = 0.55 + 0.12 * large + (parts == "Full" ? 0 : large ? 0.12 : -0.12) + 0.015 * log(rank) + 0.01 * rand()
  print "fine-tuning " model
  emit("{`facts`: {`trainable_parameters`: " rank * 36864 ", `torch`: `2.9.1`}}")
  if (large && parts == "Full" && rank == 4 && seed == 3) {
    print "RuntimeError: the data loader's worker exited unexpectedly" > "/dev/stderr"
    exit 1
  }
  for (step = 1; step <= 120; step++) {
    if (!large && parts == "Full" && rank == 64 && seed == 2 && step == 50) {
      emit("{`diverged`: `the loss overflowed at step 50`}")
      exit
    }
    emit("{`step`: " step ", `metrics`: {`loss`: " 1 - skill + 2 * exp(-step / 25) + 0.1 * rand() "}}")
    if (step % 30 == 0)
      emit("{`step`: " step ", `split`: `validation`, `scores`: {`f1`: " (skill + 0.03 * rand()) * (1 - exp(-step / 25)) "}}")
  }
  tag("BC5CDR", 64, skill)
  tag("NCBI-disease", 48, skill - 0.1)
  tag("JNLPBA", 48, skill - 0.15)
}
