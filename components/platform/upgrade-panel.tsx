import type { ReactNode } from 'react';
import { useFetched } from '@/components/live/queries';
import { setQuery, useQueryText } from '@/components/live/url-state';
import { Command } from '@/components/ui/command';
import { Icon } from '@/components/ui/icon';
import { OutLink } from '@/components/ui/links';
import { Panel } from '@/components/ui/panel';
import { clip } from '@/lib/format/text';
import { uiUrl } from '@/lib/links/urls';
import { controllerKey } from '@/lib/platform/controllers';
import type { PlannedDeployment } from '@/lib/platform/deployment-blockers';
import { oldestController, upgradePlan } from '@/lib/platform/plan';
import { suggestedTarget } from '@/lib/platform/upgrade-path';
import { releases } from '@/lib/releases/releases';
import type { ClusterView, PlanStep } from '@/lib/views';

function Choice(props: { label: string; name: string; value: string; options: string[] }): ReactNode {
  const { label, name, value, options } = props;
  return (
    <label className="flex min-w-0 items-center gap-2">
      <span className="whitespace-nowrap text-muted">{label}</span>
      <select
        className="button min-w-0 truncate"
        value={value}
        onChange={({ target }) => setQuery({ [name]: target.value }, 'replace')}
      >
        {[...new Set([...options, value])].map((option) => (
          <option key={option} value={option}>
            {option}
          </option>
        ))}
      </select>
    </label>
  );
}

function Step({ step, number }: { step: PlanStep; number: number }): ReactNode {
  const { kind, summary, detail, commands, url } = step;
  const colours = kind === 'stop' ? 'bg-warning-soft text-warning' : 'bg-sunken text-muted';
  return (
    <li data-step={kind} className="flex gap-3">
      <span
        aria-hidden
        className={`grid size-6 shrink-0 place-items-center rounded-full text-xs font-semibold ${colours}`}
      >
        {number}
      </span>
      <div className="grid min-w-0 flex-1 grid-cols-1 gap-1.5">
        <p className="pt-0.5 font-semibold">
          {kind === 'stop' && <Icon name="triangle" className="mr-1.5 text-warning" />}
          {summary}
        </p>
        {(detail || url) && (
          <p className="text-muted">
            {detail} {url && <OutLink url={url}>Read more</OutLink>}
          </p>
        )}
        {commands.map((command) => (
          <Command key={command} command={command} />
        ))}
      </div>
    </li>
  );
}

function Notes({ title, notes, colours }: { title: string; notes: { summary: string }[]; colours: string }): ReactNode {
  if (notes.length === 0) return null;
  return (
    <div className={`rounded-md border px-3 py-2 ${colours}`}>
      <h3 className="font-semibold">{title}</h3>
      <ul aria-label={title} className="list-disc pl-5">
        {notes.map(({ summary }) => (
          <li key={summary}>{summary}</li>
        ))}
      </ul>
    </div>
  );
}

export function UpgradePanel({ cluster }: { cluster: ClusterView }): ReactNode {
  const chosen = useQueryText('controller');
  const { controllers } = cluster;
  const controller = controllers.find((each) => controllerKey(each) === chosen) ?? oldestController(cluster);
  const asked = clip(useQueryText('to'), 60);
  const to = asked || suggestedTarget(controller?.version ?? null);
  const { data: deployments } = useFetched<PlannedDeployment[]>(uiUrl.upgradeBlockers());
  const plan = upgradePlan(cluster.cluster, cluster, to, controller, deployments);
  const versions = releases.map(({ version }) => version).reverse();
  const choices = (
    <div className="flex min-w-0 flex-wrap gap-x-4 gap-y-2">
      {controllers.length > 1 && (
        <Choice label="Of" name="controller" value={plan.controller ?? ''} options={controllers.map(controllerKey)} />
      )}
      <Choice label="Upgrade to" name="to" value={plan.to} options={versions} />
    </div>
  );
  return (
    <Panel title="Upgrade plan" aside={choices}>
      <div className="grid grid-cols-1 gap-2.5">
        <p className="text-base">{plan.summary}</p>
        <Notes
          title="What blocks it now"
          notes={plan.blockers}
          colours={plan.steps.length > 0 ? 'border-warning bg-warning-soft' : 'border-line'}
        />
        <Notes
          title="What Rollcall cannot check"
          notes={plan.unchecked}
          colours="border-dashed border-muted text-muted"
        />
        {plan.steps.length > 0 && (
          <ol className="rows">
            {plan.steps.map((step, index) => (
              <Step key={step.summary} step={step} number={index + 1} />
            ))}
          </ol>
        )}
      </div>
    </Panel>
  );
}
