import type { Report } from "./protocol";

/** All that views and registrations know of the server. */
export type ServerState =
  | { phase: "untrusted" }
  | { phase: "starting" }
  | { phase: "running"; program: string; tools?: string; report: Report }
  | { phase: "failed"; reason: string };
