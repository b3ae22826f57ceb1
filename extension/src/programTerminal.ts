/**
 * Runs a program with its output in a terminal. The editor's own terminals and tasks would expand
 * `${…}` in the arguments, and a shell would expand more.
 */

import { spawn } from "node:child_process";
import { once } from "node:events";
import * as vscode from "vscode";
import { childEnvironment } from "./searchPath";

const CONTROL_C = "\x03";
const finished = new WeakSet<vscode.Terminal>();

export interface Job {
  name: string;
  /** The command, as the user has seen it. */
  heading: string;
  program: string;
  args: string[];
  cwd: string;
}

export interface Ending {
  /** Null if a signal ended it. */
  status: number | null;
  wasStopped: boolean;
}

/** Ctrl+C, closing the terminal and `cancel` all stop the program. The terminal stays, to be read. */
export async function runInTerminal(job: Job, cancel: vscode.CancellationToken, onStep: (step: string) => void): Promise<Ending> {
  const [written, opened, stopped] = [new vscode.EventEmitter<string>(), new AbortController(), new AbortController()];
  const write = (text: string) => {
    written.fire(text.replace(/\r?\n/g, "\r\n"));
  };
  const stop = () => {
    stopped.abort();
    opened.abort();
  };
  const pty: vscode.Pseudoterminal = {
    onDidWrite: written.event,
    open: () => {
      opened.abort();
    },
    close: stop,
    handleInput: (typed) => {
      if (typed.includes(CONTROL_C)) {
        stop();
      }
    },
  };
  cancel.onCancellationRequested(stop);
  for (const earlier of vscode.window.terminals.filter((each) => finished.has(each))) {
    earlier.dispose();
  }
  const terminal = vscode.window.createTerminal({ name: job.name, pty, isTransient: true });
  terminal.show(true);
  try {
    await once(opened.signal, "abort");
    if (stopped.signal.aborted) {
      return { status: null, wasStopped: true };
    }
    write(`$ ${job.heading}\n`);
    const env = { ...childEnvironment(), PYTHONIOENCODING: "utf-8" };
    const child = spawn(job.program, job.args, { cwd: job.cwd, env, stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
    stopped.signal.addEventListener("abort", () => child.kill("SIGINT"));
    child.stdout.setEncoding("utf8").on("data", write);
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      write(text);
      onStep(text.trimEnd().split("\n").at(-1) ?? "");
    });
    const [status] = (await once(child, "close")) as [number | null];
    return { status, wasStopped: stopped.signal.aborted };
  } finally {
    finished.add(terminal);
  }
}
