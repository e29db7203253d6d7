import type { ReactNode } from 'react';
import { Panel } from '@/components/ui/panel';
import { StatusLine } from '@/components/ui/status-line';
import type { StatusStyle } from '@/components/ui/status-styles';
import type { ClusterView } from '@/lib/views';
import { Unseen } from './unseen';

type Props = { cluster: ClusterView };

const ROW = 'grid grid-cols-1 gap-1';
const unknown: StatusStyle = { label: 'Unknown', tone: 'unknown' };
const notInstalled: StatusStyle = { label: 'Not installed', tone: 'idle' };

function crdStyle({ served, needed }: ClusterView['crds'][number]): StatusStyle {
  if (served === null) return unknown;
  if (served) return { label: 'Served', tone: 'healthy' };
  return needed ? { label: 'Missing', tone: 'critical' } : notInstalled;
}

export function CrdsPanel({ cluster: { crds, crdChartFloor, unseen } }: Props): ReactNode {
  return (
    <Panel title="CRDs" aside={crdChartFloor && <span className="note">From chart {crdChartFloor} or later</span>}>
      <div className="grid grid-cols-1 gap-2.5">
        <ul className="rows">
          {crds.map((crd) => (
            <li key={crd.kind} data-crd={crd.kind} className={ROW}>
              <StatusLine status={crdStyle(crd)}>
                <code>{crd.kind}</code>
              </StatusLine>
              <p className="note">
                {crd.needed === null ? 'Not known to be needed' : crd.needed ? 'Needed' : 'Not needed'}
                {crd.helmRelease && ` · Helm release ${crd.helmRelease.name}`}
                {crd.served && !crd.helmRelease && !unseen.definitions && ' · not labelled for Helm'}
              </p>
            </li>
          ))}
        </ul>
        <Unseen what="which are served" why={unseen.served} />
        <Unseen what="whether Helm owns them" why={unseen.definitions} />
      </div>
    </Panel>
  );
}

function addonStyle({ installed }: ClusterView['keda']): StatusStyle {
  return installed === null ? unknown : installed ? { label: 'Installed', tone: 'info' } : notInstalled;
}

function webhookStyle(hasCaBundle: boolean): StatusStyle {
  return hasCaBundle ? { label: 'Has its CA', tone: 'healthy' } : { label: 'No CA bundle', tone: 'warning' };
}

export function AddonsPanel({ cluster: { keda, certManager, controllers, webhooks, unseen } }: Props): ReactNode {
  return (
    <Panel title="KEDA, cert-manager and webhooks">
      <ul className="rows">
        <li data-addon="keda" className={ROW}>
          <StatusLine status={addonStyle(keda)}>KEDA {keda.version}</StatusLine>
          {keda.installed !== false && <Unseen what="its version" why={unseen.keda} />}
          {keda.installed && !keda.version && !unseen.keda && (
            <p className="note">Its CRD is served, and Rollcall finds no operator to take the version from.</p>
          )}
        </li>
        <li data-addon="cert-manager" className={ROW}>
          <StatusLine status={addonStyle(certManager)}>cert-manager {certManager.version}</StatusLine>
          <Unseen what="whether it is installed" why={unseen.certManager} />
          {controllers.some(({ certManagerSubchart }) => certManagerSubchart) && (
            <p className="note">A subchart of the controller, which 1.11 no longer has.</p>
          )}
        </li>
        {(unseen.webhooks || webhooks.length === 0) && (
          <li data-addon="webhook" className={ROW}>
            <StatusLine status={unseen.webhooks ? unknown : notInstalled}>Admission webhook</StatusLine>
            <Unseen what="its CA bundle" why={unseen.webhooks} />
          </li>
        )}
        {(unseen.webhooks ? [] : webhooks).map(({ name, hasCaBundle }) => (
          <li key={name} data-addon="webhook" className={ROW}>
            <StatusLine status={webhookStyle(hasCaBundle)}>
              <code>{name}</code>
            </StatusLine>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
