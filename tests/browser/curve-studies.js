import { openDashboard } from "./dashboard.js";

export const { project, address, write, api, browse } = await openDashboard();

/**
 * Writes a study whose trainer is an awk program, with the axes as variables.
 * @param {string} name
 * @param {{axes: Record<string, unknown[]>, [key: string]: unknown}} keys
 * @param {string} program
 */
export function study(name, keys, program) {
  write(
    `${name}.awk`,
    `function emit(line) {
       gsub(/'/, "\\"", line); print line >> ENVIRON["ABLATE_EVENTS"]; fflush() }
     function point(name, step, value) {
       emit("{'step': " step ", 'metrics': {'" name "': " value "}}") }
     function score(part, value, more) {
       emit("{'split': '" part "', 'scores': {'f1': " value "}" more "}") }
     BEGIN { ${program} }`,
  );
  const variables = ["seed", ...Object.keys(keys.axes)];
  write(`${name}.yaml`, {
    name,
    command: [
      "awk",
      ...variables.flatMap((one) => ["-v", `${one}={${one}}`]),
      "-f",
      `${name}.awk`,
    ],
    inputs: [`${name}.awk`],
    metric: "f1",
    seeds: [1],
    ...keys,
  });
  return `${name}.yaml`;
}

/** @param {string} name */
export async function runsOf(name) {
  const { runs } = await api(`/studies/${name}/runs?sort=run`);
  return runs.map((/** @type {any} */ run) => run.run_id);
}

project.ablate(
  "run",
  study(
    "long",
    { axes: { size: [1] } },
    `for (step = 1; step <= 20000; step++) {
       point("loss", step, step == 12345 ? "7.123456789" : 1 + step % 7 / 10)
       if (step % 100 == 0) point("lr", step, step)
     }
     for (step = 5000; step <= 20000; step += 5000) {
       score("validation", 0.2, ", 'task': 'easy', 'step': " step)
       score("validation", 0.8, ", 'task': 'hard', 'step': " step)
     }
     score("test", 0.5, ", 'task': 'easy'"); score("test", 0.5, ", 'task': 'hard'")`,
  ),
);
/** A run of 20,000 steps, with one spike. */
export const [long] = await runsOf("long");
