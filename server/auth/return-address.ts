const SITE = 'http://rollcall';
/** It travels in the provider's URL, which servers on the way cut at 8 KiB. */
const LONGEST = 3000;

/** A path and query of ours, without the base path. Anything else becomes the fleet page. */
export function returnAddress(asked: string | null | undefined): string {
  if (!asked?.startsWith('/') || !URL.canParse(asked, SITE)) return '/';
  const { origin, pathname, search } = new URL(asked, SITE);
  // Once dot segments are resolved, "/.//host" begins with two slashes too.
  if (origin !== SITE || pathname.startsWith('//') || pathname.startsWith('/auth/')) return '/';
  return [pathname + search, pathname].find((address) => address.length <= LONGEST) ?? '/';
}
