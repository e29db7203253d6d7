import type { LinkTemplate } from '../links/templates';

/** The settings that verdicts depend on. */
export interface Settings {
  pollIntervalMs: number;
  pollerTimeoutMs: number;
  startupGraceMs: number;
  holdTimeMs: number;
  retentionMs: number;
  /** Queue names, in which `*` matches any text. */
  ignoreTaskQueues: string[];
  links: LinkTemplate[];
  /** A URL template per rule ID. */
  runbooks: Record<string, string>;
}

export const defaultSettings: Settings = {
  pollIntervalMs: 15_000,
  pollerTimeoutMs: 90_000,
  startupGraceMs: 120_000,
  holdTimeMs: 60_000,
  retentionMs: 90 * 86_400_000,
  ignoreTaskQueues: [],
  links: [],
  runbooks: {},
};
