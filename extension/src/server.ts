import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import * as vscode from "vscode";
import { CloseAction, ErrorAction, LanguageClient } from "vscode-languageclient/node";
import { type Alert, ALERT_NOTIFICATION } from "./alertProtocol";
import { collapse } from "./collapse";
import type { Launch } from "./launch";
import { reasonOf } from "./plainText";
import {
  type Announcement,
  COMMAND_PREFIX,
  KNOWLEDGE_NOTIFICATION,
  type Marks,
  MARKS_NOTIFICATION,
  type Note,
  NOTE_NOTIFICATION,
  PEERS_NOTIFICATION,
  type Report,
} from "./protocol";
import { childEnvironment } from "./searchPath";
import { toolSets } from "./settings";
import type { ServerState } from "./state";

const NOT_RUNNING = "the server is not running";
const START_LIMIT_MS = 60_000;
/** A server that dies is started again, unless it also died this recently. */
const CRASH_LOOP_MS = 60_000;

/** Logs its errors without pop-ups: the status bar reports them. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

/** Owns the `elbowroom lsp` process, and publishes its state. */
export class Server {
  state: ServerState = { phase: "starting" };
  private readonly changed = new vscode.EventEmitter<ServerState>();
  readonly onDidChangeState = this.changed.event;
  private readonly marked = new vscode.EventEmitter<Marks>();
  readonly onMarks = this.marked.event;
  private readonly noted = new vscode.EventEmitter<Note>();
  readonly onNote = this.noted.event;
  private readonly alerted = new vscode.EventEmitter<Alert>();
  readonly onAlert = this.alerted.event;
  private readonly announced = new vscode.EventEmitter<Announcement>();
  readonly onKnowledge = this.announced.event;
  /** Runs the commands that the server's code actions name. */
  onCommand?: (command: string, argument: object) => Promise<unknown>;
  private connection?: { client: LanguageClient; child: ChildProcess };
  private lastCrash = 0;
  private closed = false;

  constructor(
    private readonly prepare: () => Promise<Launch>,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  readonly restart = collapse(async () => {
    if (!vscode.workspace.isTrusted) {
      this.publish({ phase: "untrusted" });
      return;
    }
    this.publish({ phase: "starting" });
    await this.disconnect();
    try {
      const launch = await this.prepare();
      if (!this.closed) {
        await this.connect(launch);
      }
    } catch (error) {
      await this.disconnect();
      this.fail(reasonOf(error));
    }
  });

  async request<Answer>(method: string, params: object = {}): Promise<Answer> {
    if (!this.connection) {
      throw new Error(NOT_RUNNING);
    }
    return this.connection.client.sendRequest<Answer>(method, params);
  }

  readonly run = <Answer>(name: string, argument: object) =>
    this.request<Answer>("workspace/executeCommand", { command: COMMAND_PREFIX + name, arguments: [argument] });

  report(): Report {
    if (this.state.phase !== "running") {
      throw new Error(NOT_RUNNING);
    }
    return this.state.report;
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.disconnect();
  }

  private async connect({ program, command, args, cwd }: Launch): Promise<void> {
    this.log.info(`Starting ${[command, ...args].join(" ")}`);
    const tools = toolSets();
    const env = { ...childEnvironment(), ...(tools ? { ELBOWROOM_TOOLS: tools } : {}) };
    const child = spawn(command, args, { cwd, env, windowsHide: true });
    await once(child, "spawn");
    const client = new QuietClient("elbowroom", "Elbowroom", () => Promise.resolve(child), {
      documentSelector: [{ scheme: "file" }],
      initializationOptions: {
        client: "extension",
        against: vscode.workspace.getConfiguration("elbowroom").get("against"),
        whyHover: vscode.workspace.getConfiguration("elbowroom").get("whyHover"),
      },
      middleware: { executeCommand: (name, [argument]) => this.onCommand?.(name, (argument ?? {}) as object) },
      outputChannel: this.log,
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => ({ action: CloseAction.DoNotRestart, handled: true }),
      },
    });
    this.connection = { client, child };
    const isCurrent = () => this.connection?.client === client;

    client.onNotification(PEERS_NOTIFICATION, (report: Report) => {
      if (isCurrent()) {
        this.publish({ phase: "running", program, tools, report });
      }
    });
    client.onNotification(MARKS_NOTIFICATION, (marks: Marks) => {
      if (isCurrent()) {
        this.marked.fire(marks);
      }
    });
    client.onNotification(NOTE_NOTIFICATION, (note: Note) => {
      this.noted.fire(note);
    });
    client.onNotification(ALERT_NOTIFICATION, (alert: Alert) => {
      this.alerted.fire(alert);
    });
    client.onNotification(KNOWLEDGE_NOTIFICATION, (announcement: Announcement) => {
      this.announced.fire(announcement);
    });
    await started(client, child, program);
    child.once("exit", (code, signal) => {
      if (isCurrent()) {
        this.crashed(`The server stopped (${describeExit(code, signal)}).`);
      }
    });
  }

  private async disconnect(): Promise<void> {
    const { connection } = this;
    this.connection = undefined;
    if (connection?.client.isRunning()) {
      await connection.client.dispose().catch((error: unknown) => {
        this.log.warn(String(error));
      });
    }
    connection?.child.kill();
  }

  private crashed(reason: string): void {
    const looping = Date.now() - this.lastCrash < CRASH_LOOP_MS;
    this.lastCrash = Date.now();
    if (looping) {
      void this.disconnect();
      this.fail(reason);
    } else {
      this.log.warn(reason);
      void this.restart();
    }
  }

  private fail(reason: string): void {
    this.log.error(reason);
    this.publish({ phase: "failed", reason });
  }

  private publish(state: ServerState): void {
    this.state = state;
    this.changed.fire(state);
  }
}

/** `client.start()` alone can wait for ever on a program that exits early or never answers. */
function started(client: LanguageClient, child: ChildProcess, program: string): Promise<void> {
  let timer: NodeJS.Timeout;
  return new Promise<void>((resolve, reject) => {
    const giveUp = (why: string) => {
      reject(new Error(`${program} did not start (${why}).`));
    };
    timer = setTimeout(giveUp, START_LIMIT_MS, `no answer in ${START_LIMIT_MS / 1000} seconds`);
    child.once("exit", (code, signal) => {
      giveUp(describeExit(code, signal));
    });
    client.start().then(resolve, () => {
      giveUp("see the log");
    });
  }).finally(() => {
    clearTimeout(timer);
  });
}

function describeExit(code: number | null, signal: string | null): string {
  return signal ?? `exit code ${String(code)}`;
}
