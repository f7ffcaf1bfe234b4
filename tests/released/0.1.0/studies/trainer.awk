# A made-up trainer for the tests of reports and the dashboard. DoRA helps, most
# of all with the small model, which diverges in fp16; rank does nothing.
function skill_of() {
  gain = adapter == "dora" ? (model == "small" ? 0.22 : 0.06) : 0
  return (model == "small" ? 0.4 : 0.7) + gain + 0.02 * rand()
}

# A document is as hard for one run as for another, give or take some luck.
function score(part, task, documents, skill,    i, hard, gold, answer, counts) {
  for (i = 1; i <= documents; i++) {
    hard = (i * 37 + length(task) * 11) % documents / documents + 0.06 * (rand() - 0.5)
    gold = sprintf("(drug %d, effect %d)", i, i % 7)
    answer = hard < skill ? gold : sprintf("(drug %d, effect %d)", i + 1, i % 7)
    counts = hard < skill ? "\"tp\": 1, \"fp\": 0, \"fn\": 0" : "\"tp\": 0, \"fp\": 1, \"fn\": 1"
    printf "{\"split\": \"%s\", \"task\": \"%s\", \"example\": \"doc%d\", \"counts\": {%s}, " \
      "\"input\": \"Patients on drug %d, but not those on drug %d, developed effect %d " \
      "<img src=//outside.invalid/x>.\", \"output\": \"%s\", \"gold\": \"%s\"}\n",
      part, task, i, counts, i, i + 1, i % 7, answer, gold >> events
  }
}

BEGIN {
  events = ENVIRON["ABLATE_EVENTS"]
  srand(seed * 7919 + rank * 131 + length(model) * 17 + (adapter == "dora") * 5 + (precision == "fp16"))
  skill = skill_of()
  print "training " adapter " on " model
  printf "{\"facts\": {\"trainable_parameters\": %d}}\n", rank * (model == "small" ? 3e4 : 2e5) >> events
  for (step = 1; step <= 60; step++) {
    if (model == "small" && precision == "fp16" && step == 12) {
      print "{\"step\": 12, \"metrics\": {\"loss\": NaN}}" >> events
      print "{\"diverged\": \"fp16 overflow at step 12\"}" >> events
      exit
    }
    loss = 1 - skill + 2 * exp(-step / 12) + 0.1 * rand() + (seed == 2 && step == 40 && rank == 8) * 1.5
    printf "{\"step\": %d, \"metrics\": {\"loss\": %f}}\n", step, loss >> events
    if (step % 20 == 0) {
      printf "{\"step\": %d, \"split\": \"validation\", \"task\": \"effects\", \"scores\": {\"f1\": %f}}\n",
        step, (skill + 0.03) * (1 - exp(-step / 12)) >> events
    }
  }
  score("test", "effects", 60, skill)
  score("test", "interactions", 40, skill - 0.1)
}
