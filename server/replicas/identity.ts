import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Target } from '../kubernetes/kubeconfig';

function authorityOf({ cluster }: Target): string {
  const file = cluster['certificate-authority'];
  try {
    return file
      ? readFileSync(file, 'utf8')
      : Buffer.from(cluster['certificate-authority-data'] ?? '', 'base64').toString();
  } catch {
    // The watches report a file that cannot be read.
    return '';
  }
}

/**
 * What tells a cluster from another without asking it: the certificates that vouch for its API server, else its address.
 * The address alone would not do, since most clusters have the same one from inside.
 */
export function identityOf(target: Target): string[] {
  const certificates = authorityOf(target).match(/(?<=-----BEGIN CERTIFICATE-----)[^-]+/g) ?? [target.server];
  return certificates.map((each) => createHash('sha256').update(each.replace(/\s/g, '')).digest('hex').slice(0, 16));
}
