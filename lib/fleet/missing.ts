import { nearest } from '../format/nearest';
import { decodeSegment, pageUrl } from '../links/urls';
import { refKey, temporalName } from '../observation/ref';
import type { DeploymentSummary, Link } from '../views';
import type { RuleName } from './matches';

const whyGone = 'It may be misspelt, outside what Rollcall watches, or older than the history it keeps.';

const sections: Link[] = [
  { label: 'Fleet', url: pageUrl.fleet() },
  { label: 'Wall', url: pageUrl.fleet({ view: 'wall' }) },
  { label: 'Activity', url: pageUrl.activity() },
  { label: 'Platform', url: pageUrl.platform() },
  { label: 'Rules', url: pageUrl.rules() },
];

function subjectOf([section, ...rest]: string[]): { key?: string; name?: string; buildId?: string } {
  if (section === 'go' && rest.length >= 2) return { key: rest.slice(0, 2).join('/'), name: rest[1], buildId: rest[2] };
  if (section !== 'd' || rest.length < 3) return {};
  return { key: rest.slice(0, 3).join('/'), name: rest[2], buildId: rest[3] === 'v' ? rest[4] : undefined };
}

/** What to say about a path that leads nowhere, and where its visitor may have meant to go. */
export function explainMissing(
  path: string,
  deployments: DeploymentSummary[],
  rules: RuleName[],
): { sentence: string; suggestions: Link[] } {
  const segments = path.split('/').filter(Boolean).map(decodeSegment);
  const [section] = segments;
  const last = segments.at(-1) ?? '';
  if (section === 'rules') {
    const suggestions = nearest(last, rules, ({ id }) => id).map(({ id }) => ({ label: id, url: pageUrl.rule(id) }));
    return { sentence: `There is no rule named ${last}.`, suggestions };
  }
  const { key, name, buildId } = subjectOf(segments);
  const known = deployments.find((each) => refKey(each) === key || temporalName(each) === key);
  const noPage = `There is no page at /${segments.join('/')}.`;
  if (known && buildId && known.builds.includes(buildId)) {
    const suggestions = [
      { label: `The rollout report of ${buildId}`, url: pageUrl.report(known, buildId) },
      { label: `Build ${buildId}`, url: pageUrl.version(known, buildId) },
    ];
    return { sentence: noPage, suggestions };
  }
  if (known && buildId) {
    const builds = new Set([...nearest(buildId, known.builds), ...known.builds.slice(0, 3)]);
    return {
      sentence: `Rollcall has no record of build ${buildId} of ${key}. ${whyGone}`,
      suggestions: [
        ...[...builds].map((build) => ({ label: build, url: pageUrl.version(known, build) })),
        { label: `All versions of ${known.name}`, url: pageUrl.deployment(known) },
      ],
    };
  }
  const suggestions = nearest(name ?? last, deployments, (summary) => summary.name).map((summary) =>
    buildId && summary.builds.includes(buildId)
      ? { label: `${refKey(summary)}, build ${buildId}`, url: pageUrl.version(summary, buildId) }
      : { label: refKey(summary), url: pageUrl.deployment(summary) },
  );
  const what = buildId ? `build ${buildId} of ${key}` : `deployment ${key}`;
  return {
    sentence: key && !known ? `Rollcall has no record of ${what}. ${whyGone}` : noPage,
    suggestions: [
      ...nearest(section?.toLowerCase() ?? '', sections, ({ label }) => label.toLowerCase()),
      ...suggestions,
    ],
  };
}
