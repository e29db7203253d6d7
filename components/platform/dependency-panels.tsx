import type { ReactNode } from 'react';
import { Chip } from '@/components/ui/chip';
import type { Look } from '@/components/ui/looks';
import { Panel } from '@/components/ui/panel';
import type { ClusterView } from '@/lib/views';
import { Unseen } from './unseen';

type Props = { cluster: ClusterView };

function Row({ name, look, children }: { name: ReactNode; look: Look; children?: ReactNode }): ReactNode {
  return (
    <>
      <div className="flex items-start justify-between gap-3">
        <span className="min-w-0">{name}</span>
        <span className="shrink-0">
          <Chip tone={look.tone}>{look.label}</Chip>
        </span>
      </div>
      {children}
    </>
  );
}

const ROW = 'grid grid-cols-1 gap-1';
const unknown: Look = { label: 'Unknown', tone: 'unknown' };
const notInstalled: Look = { label: 'Not installed', tone: 'idle' };

function crdLook({ served, needed }: ClusterView['crds'][number]): Look {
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
              <Row name={<code>{crd.kind}</code>} look={crdLook(crd)}>
                <p className="note">
                  {crd.needed === null ? 'Not known to be needed' : crd.needed ? 'Needed' : 'Not needed'}
                  {crd.helmRelease && ` · Helm release ${crd.helmRelease.name}`}
                  {crd.served && !crd.helmRelease && !unseen.definitions && ' · not labelled for Helm'}
                </p>
              </Row>
            </li>
          ))}
        </ul>
        <Unseen what="which are served" why={unseen.served} />
        <Unseen what="whether Helm owns them" why={unseen.definitions} />
      </div>
    </Panel>
  );
}

function addonLook({ installed }: ClusterView['keda']): Look {
  return installed === null ? unknown : installed ? { label: 'Installed', tone: 'info' } : notInstalled;
}

function webhookLook(hasCaBundle: boolean): Look {
  return hasCaBundle ? { label: 'Has its CA', tone: 'healthy' } : { label: 'No CA bundle', tone: 'warning' };
}

export function AddonsPanel({ cluster: { keda, certManager, controllers, webhooks, unseen } }: Props): ReactNode {
  return (
    <Panel title="KEDA, cert-manager and webhooks">
      <ul className="rows">
        <li data-addon="keda" className={ROW}>
          <Row name={`KEDA ${keda.version ?? ''}`} look={addonLook(keda)}>
            {keda.installed !== false && <Unseen what="its version" why={unseen.keda} />}
            {keda.installed && !keda.version && !unseen.keda && (
              <p className="note">Its CRD is served, and Rollcall finds no operator to take the version from.</p>
            )}
          </Row>
        </li>
        <li data-addon="cert-manager" className={ROW}>
          <Row name={`cert-manager ${certManager.version ?? ''}`} look={addonLook(certManager)}>
            <Unseen what="whether it is installed" why={unseen.certManager} />
            {controllers.some(({ certManagerSubchart }) => certManagerSubchart) && (
              <p className="note">A subchart of the controller, which 1.11 no longer has.</p>
            )}
          </Row>
        </li>
        {(unseen.webhooks || webhooks.length === 0) && (
          <li data-addon="webhook" className={ROW}>
            <Row name="Admission webhook" look={unseen.webhooks ? unknown : notInstalled}>
              <Unseen what="its CA bundle" why={unseen.webhooks} />
            </Row>
          </li>
        )}
        {(unseen.webhooks ? [] : webhooks).map(({ name, hasCaBundle }) => (
          <li key={name} data-addon="webhook" className={ROW}>
            <Row name={<code>{name}</code>} look={webhookLook(hasCaBundle)} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}
