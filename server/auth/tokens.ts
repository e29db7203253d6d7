import { createHash, timingSafeEqual } from 'node:crypto';

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

/** Compares digests, and all of them, so that the time taken tells nothing of a token or its length. */
export function tokenCheck(tokens: string[]): (authorization: string | undefined) => boolean {
  const known = tokens.map(digest);
  return (authorization) => {
    const offered = /^bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
    if (offered === undefined) return false;
    const theirs = digest(offered);
    return known.map((ours) => timingSafeEqual(ours, theirs)).includes(true);
  };
}
