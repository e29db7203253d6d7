import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments, stringify } from 'yaml';
import { projectRoot } from '../lab/host/programs';
import { type Dashboard, type Lab, startDashboard } from '../lab/index';
import { installCrd, looseCrd } from '../lab/servers/crds';
import type { KubeObject } from '../lab/servers/kube';
import { kubeconfigOf } from './accounts';

const chart = join(projectRoot, 'deploy', 'helm', 'rollcall');

interface Container {
  args: string[];
  env?: { name: string; value?: string; valueFrom?: { secretKeyRef: { name: string; key: string } } }[];
  volumeMounts: { name: string; mountPath: string }[];
}

interface PodSpec {
  serviceAccountName: string;
  containers: [Container];
  volumes: { name: string; configMap?: { name: string } }[];
}

export function scratchFile(lab: Lab, contents: object): string {
  const file = join(mkdtempSync(join(lab.dir, 'yaml-')), 'file.yaml');
  writeFileSync(file, stringify(contents, { aliasDuplicateObjects: false }));
  return file;
}

/** Runs `helm WORDS rollcall CHART`, and rejects with its output if it fails. */
export function helm(lab: Lab, words: string[], namespace: string, values: object): Promise<string> {
  const file = scratchFile(lab, { image: { repository: 'registry.example/rollcall' }, ...values });
  const args = [...words, 'rollcall', chart, '--namespace', namespace, '--values', file];
  return lab.sandbox.run(lab.programs.helm, args, { KUBECONFIG: lab.kubeconfig });
}

export async function render(lab: Lab, namespace: string, values: object): Promise<KubeObject[]> {
  const documents = parseAllDocuments(await helm(lab, ['template'], namespace, values));
  return documents.map((document) => document.toJS()).filter((object) => object?.kind);
}

/** The Prometheus Operator's two kinds, accepting any field. */
export async function installMonitoringCrds(lab: Lab): Promise<void> {
  for (const kind of ['ServiceMonitor', 'PrometheusRule']) {
    const crd = JSON.stringify(looseCrd('monitoring.coreos.com', kind));
    await installCrd(lab.kube, JSON.parse(crd.replace('v1alpha1', 'v1')));
  }
}

/** The lab runs no images, so this runs the built command as the installed Deployment says, under its account. */
export async function runInstalled(lab: Lab, namespace: string): Promise<Dashboard> {
  const get = <T>(apiVersion: string, kind: string, name: string): Promise<T> =>
    lab.kube.get<T>({ apiVersion, kind, metadata: { namespace, name } });
  const dataOf = async (kind: string, name: string): Promise<Record<string, string>> =>
    (await get<{ data: Record<string, string> }>('v1', kind, name)).data;
  const { spec } = await get<{ spec: { template: { spec: PodSpec } } }>('apps/v1', 'Deployment', 'rollcall');
  const { containers, volumes, serviceAccountName } = spec.template.spec;

  let { args } = containers[0];
  for (const { name, mountPath } of containers[0].volumeMounts) {
    const configMap = volumes.find((volume) => volume.name === name)?.configMap;
    if (!configMap) continue;
    const folder = mkdtempSync(join(lab.dir, 'mount-'));
    const files = await dataOf('ConfigMap', configMap.name);
    for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, file), text);
    args = args.map((arg) => arg.replace(mountPath, folder));
  }
  const env: Record<string, string> = {};
  for (const { name, value = '', valueFrom } of containers[0].env ?? []) {
    const ref = valueFrom?.secretKeyRef;
    env[name] = ref ? atob((await dataOf('Secret', ref.name))[ref.key] ?? '') : value;
  }
  const kubeconfig = await kubeconfigOf(lab, { namespace, name: serviceAccountName });
  const flags = [...args.filter((arg) => arg !== 'serve'), '--kubeconfig', kubeconfig];
  return startDashboard(lab, { fast: false, env, flags });
}
