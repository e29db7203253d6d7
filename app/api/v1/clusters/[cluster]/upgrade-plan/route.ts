import { json, problem, route } from '@/app/api/responses';
import { clip, list } from '@/lib/format/text';
import { clusterNames } from '@/lib/platform/clusters';
import { controllerKey } from '@/lib/platform/controllers';
import { upgradePlan } from '@/lib/platform/plan';
import { isVersion } from '@/lib/releases/versions';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route<{ cluster: string }>(({ cluster: name }, query) => {
  const { sources, clusters = [] } = getDashboard().status();
  const watched = clusterNames({ sources });
  if (!watched.includes(name)) {
    return problem(
      404,
      `Rollcall watches no cluster named “${clip(name, 60)}”. It watches ${list(watched, 20) || 'none yet'}.`,
    );
  }
  const to = query.getAll('to').join(', ').trim();
  const given = to ? `is “${clip(to, 60)}”` : 'is missing';
  if (!isVersion(to)) return problem(400, `The parameter "to" ${given}. Give a controller version, such as 1.12.0.`);

  const cluster = clusters.find((each) => each.cluster === name);
  const controllers = cluster?.controllers ?? [];
  const chosen = query.get('controller');
  const controller = controllers.find((each) => controllerKey(each) === chosen);
  if (chosen !== null && !controller) {
    const seen = list(controllers.map(controllerKey), 20) || 'none';
    return problem(404, `Rollcall sees no controller “${clip(chosen, 120)}” in ${name}. It sees ${seen}.`);
  }
  return json(upgradePlan(name, cluster, to, controller, getDashboard().fleet().deployments));
});
