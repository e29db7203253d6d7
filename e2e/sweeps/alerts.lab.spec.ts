import { pageUrl } from '@/lib/links/urls';
import { testRules } from '../support/alerts';
import { render } from '../support/chart';
import { test } from '../support/lab-test';

const publicUrl = 'https://rollcall.example.com';
const job = 'ops/100% "rollcall"';
const runbooks = {
  WorkflowsStuck: 'https://wiki.example/{owner}/{rule}?q={"at":{"b":"{build}"}}&n={cluster}/{namespace}/{name}',
  PodsCrashing: 'https://wiki.example/a%20b/{rule}/{queue}',
  NodeLost: 'https://wiki.example/{pod}',
  GateFailed: null,
};
const ref = { cluster: 'lab', namespace: 'shop', name: 'orders' };
const version = { severity: 'critical', ...ref, build_id: 'v 1/"$1"' };
const outage = { rule: 'NoActivePollers', ...version, task_queue: 'orders' };
const stuck = { rule: 'WorkflowsStuck', ...version };

/** A series that one replica gives from one minute until before another. */
function series(name, labels, pod, from = 0, until = 10) {
  const pairs = Object.entries({ job, pod, ...labels }).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  const values = [...Array(from).fill('_'), ...Array(until - from).fill('1'), 'stale'];
  return { series: `rollcall_${name}{${pairs}}`, values: values.join(' ') };
}

const open = (finding) => ['a', 'b'].map((pod) => series('finding', finding, pod));
const info = (finding, owner, cause, ...rest) => series('finding_info', { ...finding, owner, cause }, ...rest);

function firing(minute, finding, owners, cause, runbook = publicUrl + pageUrl.rule(finding.rule)) {
  const isOutage = finding === outage;
  const summary = isOutage
    ? `Nothing polls orders for build ${version.build_id} of shop/orders`
    : `${finding.rule} in lab: shop/orders, build ${version.build_id}`;
  return {
    eval_time: `${minute}m`,
    alertname: isOutage ? 'NoActivePollers' : 'RollcallFinding',
    exp_alerts: owners.map((owner) => ({
      exp_labels: { ...finding, ...(owner && { owner }) },
      exp_annotations: {
        summary,
        url: publicUrl + pageUrl.version(ref, version.build_id),
        cause,
        runbook_url: runbook,
      },
    })),
  };
}

test("the chart's alerts have an owner, a cause and a runbook, and outlast a change of cause", async ({ lab }) => {
  const prometheusRule = { enabled: true, job, keepFiringFor: '' };
  const values = { publicUrl, auth: { mode: 'none' }, settings: { runbooks }, prometheusRule };
  const rules = (await render(lab, 'ops', values)).find(({ kind }) => kind === 'PrometheusRule').spec;
  const stuckRunbook =
    'https://wiki.example/money/WorkflowsStuck?q={"at":{"b":"v%201%2F%22%241%22"}}&n=lab/shop/orders';
  testRules(lab, rules, [
    {
      name: 'the cause changes while the alert is pending and while it fires, and one replica lags',
      input_series: [
        ...open(stuck),
        info(stuck, 'money', '', 'a', 0, 1),
        info(stuck, 'money', 'PodsCrashing', 'a', 1, 4),
        info(stuck, 'money', 'NodeLost', 'a', 4),
        info(stuck, 'money', '', 'b', 0, 2),
        info(stuck, 'money', 'PodsCrashing', 'b', 2, 5),
        info(stuck, 'money', 'NodeLost', 'b', 5),
      ],
      alert_rule_test: [
        firing(1, stuck, [], ''),
        ...[2, 3].map((minute) => firing(minute, stuck, ['money'], 'PodsCrashing', stuckRunbook)),
        ...[4, 5, 6].map((minute) => firing(minute, stuck, ['money'], 'NodeLost', stuckRunbook)),
      ],
    },
    {
      name: "with no runbook of its own it has its cause's, unless that needs what an alert does not know",
      input_series: [
        ...open(outage),
        info(outage, 'money', 'PodsCrashing', 'a', 0, 2),
        info(outage, 'money', 'NodeLost', 'a', 2),
      ],
      alert_rule_test: [
        firing(0, outage, ['money'], 'PodsCrashing', 'https://wiki.example/a%20b/PodsCrashing/orders'),
        firing(2, outage, ['money'], 'NodeLost'),
      ],
    },
    {
      name: 'the owner changes, and the replicas disagree for a minute',
      input_series: [
        ...open(outage),
        info(outage, 'money', '', 'a', 0, 2),
        info(outage, 'growth', '', 'a', 2),
        info(outage, 'money', '', 'b', 0, 3),
        info(outage, 'growth', '', 'b', 3),
      ],
      alert_rule_test: [
        firing(1, outage, ['money'], ''),
        firing(2, outage, ['growth', 'money'], ''),
        firing(3, outage, ['growth'], ''),
      ],
    },
    {
      name: 'an image with no rollcall_finding_info is replaced, and there is no owner',
      input_series: [...open(stuck), info(stuck, '', '', 'a', 3)],
      alert_rule_test: [2, 3, 4].map((minute) => firing(minute, stuck, [null], '')),
    },
  ]);
});
