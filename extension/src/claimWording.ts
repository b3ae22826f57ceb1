import type { Claim } from "./protocol";
import { joined } from "./wording";

/** Such as "25m left · Renumbering". The time leads, where no long reason can push it out of sight. */
export function termsOf({ reason, until }: Claim): string {
  const minutes = until ? Math.max(Math.ceil((until - Date.now() / 1000) / 60), 1) : 0;
  const left = minutes < 120 ? `${minutes}m left` : `${Math.round(minutes / 60)}h left`;
  return joined(minutes ? left : "", reason ?? "");
}
