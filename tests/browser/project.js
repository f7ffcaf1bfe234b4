import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const program = process.env.ABLATE_PROGRAM ?? "ablate";

/** A scratch folder with its own workspace, in which the real program runs. */
export class Project {
  folder = mkdtempSync(join(tmpdir(), "ablate-browser-"));
  #options = {
    cwd: this.folder,
    env: {
      ...process.env,
      ABLATE_HOME: join(this.folder, ".ablate"),
      ABLATE_DATABASE_URL: undefined,
    },
  };
  /** @type {import("node:child_process").ChildProcess[]} */
  #started = [];

  /** @param {string[]} words */
  ablate(...words) {
    return String(
      execFileSync(program, words, { ...this.#options, stdio: "pipe" }),
    );
  }

  /** @param {string[]} words */
  start(...words) {
    const child = spawn(program, words, {
      ...this.#options,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.#started.push(child);
    return child;
  }

  /** Starts a dashboard, and returns it with the address that it printed. */
  async serve() {
    const server = this.start("serve", "--port", "0");
    const [line] = await once(createInterface(server.stdout), "line");
    return { server, home: new URL(line) };
  }

  async remove() {
    for (const child of this.#started) {
      if (child.kill()) await once(child, "exit");
    }
    this.ablate("db", "stop");
    rmSync(this.folder, { recursive: true });
  }
}
