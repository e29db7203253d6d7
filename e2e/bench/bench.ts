import type { Browser } from '@playwright/test';
import type { Dashboard } from './dashboard';
import type { Fleet } from './fleet/fleet';
import type { Options } from './options';
import type { Report } from './report';
import type { Servers } from './servers';

/** What a scenario gets. */
export interface Bench {
  options: Options;
  report: Report;
  servers: Servers;
  fleet: Fleet;
  browser: Browser;
  dashboard: Dashboard;
}
