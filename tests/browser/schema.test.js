// The JSON Schema of study files, as an editor applies it.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";

import { Ajv } from "ajv";
import { parse } from "yaml";

import { Project } from "./project.js";

const project = new Project();
after(() => project.remove());
project.ablate("init");

const read = (path) => readFileSync(path, "utf8");
const schemaFile = join(project.folder, "study.schema.json");
const validate = new Ajv({ strictTypes: false }).compile(
  JSON.parse(read(schemaFile)),
);
const faults = (text) =>
  validate(parse(text, { merge: true })) ? null : validate.errors;

test("every example names the schema, and fits it", () => {
  const files = globSync(join(project.folder, "**/*.yaml"));
  assert.ok(files.length > 5);
  for (const file of files) {
    if (file.endsWith("llama-factory/sft.yaml")) {
      assert.doesNotMatch(read(file), /yaml-language-server/);
      continue;
    }
    const [, named] = read(file).match(
      /^# yaml-language-server: \$schema=(.*)/,
    );
    assert.equal(join(dirname(file), named), schemaFile);
    assert.equal(faults(read(file)), null, file);
  }
});

test("every study in the manual fits it", () => {
  const studies = globSync(
    join(import.meta.dirname, "../../{README,docs/*}.md"),
  )
    .flatMap((page) => [...read(page).matchAll(/```yaml.*\n([^`]*)```/g)])
    .map(([, text]) => text)
    .filter((text) => /^metric:/m.test(text));
  assert.ok(studies.length > 5);
  for (const text of studies) assert.equal(faults(text), null, text);
});

test("a mistake is marked at its place", () => {
  for (const [lines, place] of [
    ["seed: [1]", ""],
    ["command: [train]", ""],
    ["resources: {cpus: 0}", "/resources/cpus"],
    ["settings: {rnak: 8}", "/settings"],
    ["settings: {beams: 4}", "/settings"],
    ["axes: {adapter: [lora, dorra]}", "/axes/adapter/1"],
    ["axes: {size: {big: {rank: 0.5}}}", "/axes/size/big/rank"],
    [
      "settings: {tasks: {a: {split: {test: -1}}}}",
      "/settings/tasks/a/split/test",
    ],
  ]) {
    assert.equal(
      faults(`runner: extraction\nmetric: f1\n${lines}`)?.[0].instancePath,
      place,
      lines,
    );
  }
  assert.equal(
    faults("command: [train]\nmetric: f1\nsettings: {rnak: 8}"),
    null,
  );
});
