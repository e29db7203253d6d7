import type { Sentence } from '../format/sentence';
import type { DeploymentRef } from '../observation/ref';
import type { Health } from './common';
import type { DeploymentSummary } from './deployment';
import type { Finding, NextStep } from './finding';

// The overview is the fleet page's model. It changes with the page, so it has no schema and is not in OpenAPI.

export type Show = 'all' | 'attention' | 'rolling' | 'deleted';

export interface FleetFilter {
  show: Show;
  owner: string;
  namespace: string;
  q: string;
}

export interface Fact extends Sentence {
  term: string;
  /** The text ends with this step's command or URL, which must not be changed. */
  step?: NextStep;
}

/** A page in a few words: what its tab, its link preview and its incident summary say. */
export interface PageSummary {
  name: string;
  path: string;
  health: Health;
  verdict: string;
  facts: Fact[];
}

/** Which part of a list is asked for. */
export interface Paging {
  /** As many as a page may hold, in place of the first few. */
  isLong: boolean;
  /** From 1. */
  page: number;
}

export interface OverviewQuery {
  filter: FleetFilter;
  isWall: boolean;
  rows: Paging;
  problems: Paging;
  /** Findings whose cards are sent wherever they rank. */
  unfolded: string[];
}

/** The part of a list that is sent. */
export interface Range extends Paging {
  start: number;
  end: number;
  total: number;
}

export interface Row extends Omit<DeploymentSummary, 'findings' | 'builds' | 'pods'> {
  /** Only those about failing work. */
  findings: Pick<Finding, 'rule' | 'severity' | 'buildId'>[];
  /** Those left out of `queues`. */
  moreQueues: number;
}

/** A card with only its first related findings, and what the whole of it adds up to. */
export interface OverviewCard {
  key: string;
  lead: Finding;
  causes: Finding[];
  related: Finding[];
  moreRelated: number;
  reach: number;
  harm: string[];
  owners: string;
}

export type Tally = Partial<Record<Health, number>>;

export interface TroubleLine extends DeploymentRef {
  health: Health;
  text: string;
  since?: string;
}

export interface Tile {
  key: string;
  kind: 'owner' | 'namespace' | 'deployment';
  name: string;
  url: string;
  health: Health;
  /** That of its first deployment. */
  namespace: string;
  tally: Tally;
  /** How many need attention or are unknown. */
  troubled: number;
  /** The worst of those. */
  lines: TroubleLine[];
}

/** A problem that belongs on no owner's tile. */
export interface WallNotice {
  health: Health;
  text: string;
}

interface Heading {
  /** The query that it answers, as `overviewSearch` writes it. */
  search: string;
  filter: FleetFilter;
  headline: string | null;
  page: PageSummary;
}

export interface ListOverview extends Heading {
  kind: 'list';
  /** Under the filter's owner, namespace and search. */
  counts: Record<Show, number>;
  /** Whatever the filter. */
  whole: { existing: number; deleted: number; critical: number };
  owners: string[];
  namespaces: string[];
  /** Clusters whose controller is down, but manages nothing under the filter. */
  unconcerned: string[];
  cards: OverviewCard[];
  cardRange: Range;
  /** Critical cards outside that range. */
  moreCritical: number;
  /** Those of `rowRange`. A stream adds those that have just left it, which a reader may be holding. */
  rows: Row[];
  rowRange: Range;
}

export interface WallOverview extends Heading {
  kind: 'wall';
  notices: WallNotice[];
  tiles: Tile[];
  /** The deployments of tiles that no screen has room for. */
  untiled: Tally;
}

export type Overview = ListOverview | WallOverview;

/** The fields that have changed. In a list, a number stands for the item that had that index. */
export type OverviewPatch = Record<string, unknown>;
