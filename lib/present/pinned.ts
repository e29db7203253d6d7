import { toNextStep } from '../findings/draft';
import { toSentence } from '../format/sentence';
import { iso } from '../format/time';
import { pinnedQuery, runUrl, searchUrl } from '../links/temporal-ui';
import { temporalName } from '../observation/ref';
import { freeVersion, waitPhrase } from '../rules/pinned';
import type { Scene, Version } from '../scene/scene';
import type { VersionView } from '../views';
import { pinnedSchema } from '../views/version';
import { project } from './project';

export function pinnedView(scene: Scene, version: Version): VersionView['pinned'] {
  const { pinned, buildId, phase } = version;
  if (!pinned || phase !== 'draining') return null;
  const { oldest, list, readAt } = pinned;
  return project(pinnedSchema, {
    nextSteps: freeVersion(scene, version).map(toNextStep),
    ...pinned,
    oldest: oldest && {
      workflowId: oldest.workflowId,
      startedAt: iso(oldest.startedAt),
      url: runUrl(scene.site, oldest),
      ...(oldest.wait && { wait: { kind: oldest.wait.kind, ...toSentence(waitPhrase(oldest.wait)), at: iso(readAt) } }),
    },
    list: list && { count: list.count, types: list.types },
    url: searchUrl(scene.site, pinnedQuery(temporalName(scene.ref), buildId)),
  });
}
