import { SECOND } from '@/lib/format/time';

const SECONDS_BEFORE_1970 = 62_135_596_800n;
const YEAR_2100_SECONDS = 4_102_444_800;

/**
 * Temporal's conflict token is the time of the deployment's last change, in the form of Go's `Time.MarshalBinary`.
 * The API does not promise that, so a token of any other form gives no time.
 */
export function conflictTokenTime(token: unknown): number | undefined {
  const bytes = Buffer.from(typeof token === 'string' ? token : '', 'base64');
  const version = bytes[0] ?? 0;
  if (![1, 2].includes(version) || bytes.length !== 14 + version) return undefined;
  const seconds = Number(bytes.readBigInt64BE(1) - SECONDS_BEFORE_1970);
  const nanos = bytes.readUInt32BE(9);
  if (seconds <= 0 || seconds > YEAR_2100_SECONDS || nanos >= 1e9) return undefined;
  return seconds * SECOND + Math.floor(nanos / 1e6);
}
