import type { Phrase } from '../format/sentence';
import type { ClusterObservation } from '../observation';
import type { Scene, Version } from '../scene/scene';
import type { Need, Subject } from '../scene/tracked-findings';
import type { Link, Severity } from '../views';
import type { Crash } from '../views/crash';

export const ruleGroups = [
  'Symptoms',
  'Work',
  'Causes',
  'Rollout',
  'Routing',
  'Sunset',
  'Autoscaling',
  'Platform',
] as const;
export type RuleGroup = (typeof ruleGroups)[number];

export interface Clue {
  text: Phrase;
  at?: number | null | undefined;
  /** What `at` is the time of, such as "Last poll". Left out with it. */
  atLabel?: string;
}

export interface Advice {
  text: Phrase;
  command?: string;
  url?: string;
}

/** One subject that a rule fires on. */
export interface Hit {
  version?: Version | undefined;
  queue?: string;
  /** What its summary says besides the version and the queue. Hits on several queues that share it are told once. */
  variant?: (string | boolean | null)[];
  /** Tells apart several hits on one version and queue. */
  instance?: string;
  severity?: Severity;
  /** It becomes a warning once it has been seen for this long without a break. */
  warnsAfterMs?: number | undefined;
  /** What this hit rests on, besides what its rule needs. */
  needs?: Need[];
  title?: string;
  summary: Phrase;
  impact: Phrase;
  failure?: { text: Phrase; links: Link[] } | undefined;
  crash?: Crash | undefined;
  evidence: Clue[];
  nextSteps: Advice[];
  /** The pod that its links lead to. */
  pod?: string | undefined;
  /** Hits of this rule with the same cause are one card, across deployments. */
  sharedCause?: string | undefined;
  /** It comes of the controller being down. All such hits in a cluster are one card, whatever their rules. */
  controllerDown?: boolean;
  /** Replaces the rule's own list, where only some hits explain anything. */
  explains?: string[];
  affects?: string[];
  /** For a platform rule: every namespace of which its texts can tell. Whoever sees them all sees the whole finding. */
  namespaces?: string[] | undefined;
  /** What the others whom it affects are told. It names and counts nothing that belongs to a namespace. */
  outline?: { summary: string; impact: string };
  tasksWait?: boolean;
  tasksWaiting?: number;
  runsFailing?: number;
  narrowedTo?: string;
}

export interface RuleRecord {
  /** Part of the API: never renamed. */
  id: string;
  group: RuleGroup;
  title: string;
  /** Other names that people search for. */
  aliases?: string[];
  severity: Severity;
  /** For the reference, where hits vary from `severity`. */
  severityNote?: string;
  firesWhen: string;
  meaning: string;
  mend: string;
  /** The rules whose findings on the same version and queue this one explains. */
  explains?: string[];
  /** Findings of one family on one version are one card. By default each rule is its own. */
  family?: string;
  /** It fires only once it has held for the hold time. */
  held?: boolean;
}

export interface Rule extends RuleRecord {
  /** Without these it is not checked, and its open findings go stale. */
  needs: Need[];
  check(scene: Scene): Hit[];
  /** For a rule with readings of its own: whether those are in, so that a finding that is not seen has ended. */
  canDisprove?(scene: Scene, subject: Subject): boolean;
}

export interface PlatformRule extends RuleRecord {
  check(observation: ClusterObservation, now: number): Hit[];
  /**
   * Whether we see enough to close a finding that hit these deployments; if not, it goes stale.
   * By default, once every source has answered.
   */
  canDisprove?(observation: ClusterObservation, affects: string[]): boolean;
}
