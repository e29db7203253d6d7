import { serviceAt } from '@/lib/observation/address';
import { dialled, hostOf, serviceNames } from './address';
import { type Credentials, hasIdentity } from './credentials';
import type { Endpoint } from './endpoint';
import { AccessError } from './errors';
import type { OwnCredentials } from './own-credentials';

export interface Choices {
  endpoint: Endpoint;
  isOnlyCluster: boolean;
  settings: OwnCredentials[];
  environment(): { own: OwnCredentials[]; faults: string[] };
  connection(): Promise<Credentials>;
}

/** The spellings of one Service are one address. `temporal.dev.` is not `temporal.dev`, which may be a Service. */
function identify(hostPort: string): string {
  const service = serviceAt(hostPort, '');
  return (service?.form === 'certain' && serviceNames(service)[1]) || dialled(hostPort);
}

/** Why our own credentials for the Connection's address must not take this endpoint. */
function objection({ endpoint, isOnlyCluster }: Choices, own: Credentials): string | null {
  const { kind, address, service, isUnproven } = endpoint;
  if (!hasIdentity(own)) return null;
  if (service?.form === 'bare') return 'a bare name is another Service in each namespace. Use name.namespace.svc';
  if (service && !isOnlyCluster) return 'each cluster can have such a Service. Map it with --temporal-address';
  if (isUnproven) return `here, ${address} may not be this cluster's Service. Map it with --temporal-address`;
  // Whoever can label a pod can stand behind a Service, so only a certificate shows who answers.
  if (kind === 'tunnel' && !own.tls) return 'without TLS, nothing shows who is at the end of the tunnel';
  return kind === 'mapped' && !own.tls ? `without TLS, nothing shows that ${address} is the same server` : null;
}

/** Those that name what we dial, or else the Connection's address. They bring their own name to verify. */
async function ownFor(candidates: OwnCredentials[], choices: Choices): Promise<Credentials | null> {
  const { kind, address, hostPort } = choices.endpoint;
  const naming = (wanted: string): OwnCredentials | undefined =>
    candidates.find((each) => identify(each.address) === identify(wanted));
  const ofMapping = kind === 'mapped' ? naming(address) : undefined;
  const found = ofMapping ?? naming(hostPort);
  if (!found) return null;
  const own = await found.load();
  const why = ofMapping ? null : objection(choices, own);
  if (why) throw new AccessError('credentials', `Rollcall's own credentials for ${found.address} are not sent: ${why}`);
  return hasIdentity(own) ? { ...own, serverName: own.serverName ?? hostOf(found.address) } : own;
}

/**
 * Our settings come first, being written for Rollcall; then the Connection's Secret; then Temporal's variables and
 * profile, which may be there for other tools. A Connection has no say in whom our own credentials trust.
 */
export async function chooseCredentials(choices: Choices): Promise<Credentials> {
  const settings = await ownFor(choices.settings, choices);
  if (settings && (hasIdentity(settings) || !settings.tls)) return settings;

  let theirs: Credentials;
  try {
    theirs = await choices.connection();
  } catch (error) {
    if (!(error instanceof AccessError) || error.isPassing) throw error;
    const { own, faults } = choices.environment();
    const ours = await ownFor(own, choices);
    if (ours && hasIdentity(ours)) return ours;
    throw new AccessError(error.kind, [error.message, ...faults].join('. '), error.obstacle);
  }
  if (settings) {
    const trust = { tls: true, ca: settings.ca ?? theirs.ca, serverName: settings.serverName ?? theirs.serverName };
    return { ...theirs, ...trust, from: hasIdentity(theirs) ? 'connection' : 'settings' };
  }
  const ours = hasIdentity(theirs) ? null : await ownFor(choices.environment().own, choices);
  return ours && (hasIdentity(ours) || !theirs.tls) ? ours : theirs;
}
