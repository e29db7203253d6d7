import type { Dashboard } from '../api/dashboard';
import { clip } from '../format/text';
import { type FoundDeployment, findDeployment, type Target } from '../share/lookup';
import { isProblem, type Problem } from '../share/problem';
import { buildReport, type Report } from './report';
import { parseZone, zoneForms } from './zone';

/** A version's report in the query's `tz`, as it stood at the query's `at`. */
export async function findReport(
  dashboard: Dashboard,
  target: Required<Target>,
  query: URLSearchParams,
): Promise<(FoundDeployment & { report: Report }) | Problem> {
  const text = query.has('tz') ? query.getAll('tz').join(', ') : 'UTC';
  const zone = parseZone(text);
  if (!zone) {
    const detail = `The parameter "tz" is “${clip(text, 60)}”, which is neither an IANA time zone nor an offset.`;
    return { problem: 400, title: 'That is not a time zone', detail, parameter: 'tz', forms: zoneForms, links: [] };
  }
  const found = await findDeployment(dashboard, target, query);
  return isProblem(found) ? found : { ...found, report: buildReport(found, target.buildId, zone) };
}
