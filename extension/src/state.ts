import type { Report } from "./protocol";

/** All that views and registrations know of the server. */
export type ServerState =
  | { phase: "starting" }
  | { phase: "running"; program: string; report: Report }
  | { phase: "failed"; reason: string };
