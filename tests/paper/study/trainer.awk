# A made-up trainer, whose scores fall by `loss`. It avoids rand(), which differs between awks.
function noise() {
  state = (state * state + 12345) % 9999991
  return state / 9999991 - 0.5
}

function report(task, f1,    gap) {
  f1 += 0.012 * noise() - loss
  gap = 0.02 + 0.01 * noise()
  printf "{\"split\": \"test\", \"task\": \"%s\", \"scores\": {\"f1\": %f, \"precision\": %f, " \
    "\"recall\": %f, \"error\": %f, \"drift\": %f}}\n",
    task, f1, f1 + gap, f1 - gap, 50 * (1 - f1) + 10 + noise(), loss + 1 >> events
}

BEGIN {
  events = ENVIRON["ABLATE_EVENTS"]
  state = seed * 7919 + cost * 10007
  printf "{\"facts\": {\"trainable_parameters\": %d}}\n", cost * 1e6 >> events
  for (step = 10; step <= 600; step += 10) {
    printf "{\"step\": %d, \"metrics\": {\"loss\": %f}}\n",
      step, 0.3 + 6 * loss + 2 * exp(-step / cost) + 0.06 * noise() >> events
  }
  report("conll", 0.912)
  report("onto", 0.874)
  report("wnut", 0.523)
}
