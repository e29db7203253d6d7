import { randomBytes } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Logger } from 'pino';
import { DAY, MINUTE } from '@/lib/format/time';
import { authPaths } from '@/lib/links/urls';
import type { Link } from '@/lib/views';
import { groupsNamedIn } from '../config/access';
import type { OidcConfig } from '../config/auth';
import { sendNotice } from '../http/notice';
import { redirect, refuse } from '../http/refusal';
import type { Site } from '../http/site';
import { listGroups } from './access';
import { Cookies } from './cookies';
import { GroupCodec } from './group-codec';
import { explainRefusal, type Identity, isAllowed } from './identity';
import { describeFailure, Provider } from './provider';
import { Seal } from './seal';
import { type Session, Sessions } from './sessions';
import type { SignOuts } from './sign-outs';
import type { SignIn } from './visitor';

/** Sealed into `state`. Each attempt has a cookie of its own, so tabs that sign in at once do not collide. */
interface Attempt {
  cookie: string;
  nonce: string;
  to: string;
}

const ATTEMPT_PREFIX = 'attempt_';
const ATTEMPT_MS = 15 * MINUTE;
const MOST_ATTEMPTS = 20;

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

function random(bytes: number): string {
  return randomBytes(bytes).toString('base64url');
}

function describeSession({ email, membership }: Session, { groupsClaim }: OidcConfig): string[] {
  return [
    membership?.count
      ? `Your groups: ${listGroups(membership.first, membership.count)}.`
      : `The provider named no group in the claim “${groupsClaim}”.`,
    email ? `Your verified address: ${email}.` : 'The provider did not give a verified email address.',
  ];
}

export function oidcSignIn(config: OidcConfig, site: Site, signOuts: SignOuts, log: Logger): SignIn {
  const secret = config.sessionSecret ?? random(32);
  const audience = `${config.issuer} ${config.clientId}`;
  const cookies = new Cookies(site);
  const attempts = new Seal<Attempt>(secret, `attempt ${audience}`);
  const codec = new GroupCodec(secret, groupsNamedIn(config.access ?? []));
  const sessions = new Sessions(config, cookies, new Seal(secret, `session ${audience}`), codec, signOuts);
  const provider = new Provider(config);
  const providerName = new URL(config.issuer).host;

  if (config.sessionSecret === null) {
    log.warn('With no --session-secret, a restart signs everyone out, and replicas refuse each other’s sessions');
  }
  provider.discover().catch(noteOutage);

  function noteOutage(error: unknown): void {
    log.warn(`Nobody can sign in while ${config.issuer} cannot be read: ${describeFailure(error)}`);
  }

  /** Without --public-url we are on loopback, where the Host header has been checked. */
  function baseOf(request: IncomingMessage): string {
    return site.publicUrl ?? new URL(`http://${request.headers.host}`).origin + site.basePath;
  }

  function signInLink(label: string, to: string): Link {
    return { label, url: `${site.basePath}${authPaths.signIn}?${new URLSearchParams({ to })}` };
  }

  async function begin(request: IncomingMessage, response: ServerResponse, to: string, afresh: boolean): Promise<void> {
    const attempt = { cookie: ATTEMPT_PREFIX + random(9), nonce: random(16), to };
    const verifier = random(32);
    // It outlives its cookie, so that a tab left at the provider overnight can still try its link again.
    const state = await attempts.close(attempt, Date.now() + 7 * DAY);
    let url: string;
    try {
      url = await provider.signInUrl(baseOf(request) + authPaths.callback, { ...attempt, state, verifier }, afresh);
    } catch (error) {
      noteOutage(error);
      return sendNotice(response, {
        status: 503,
        title: 'Signing in is not possible now',
        lines: [
          `Rollcall cannot reach its sign-in provider, ${providerName}. Its log has the cause.`,
          'This says nothing about your workers. People who are already signed in, and API tokens, still get in.',
        ],
        links: [{ label: 'Try again', url: site.basePath + to }],
      });
    }
    const earlier = [...cookies.read(request).keys()].filter((name) => name.startsWith(ATTEMPT_PREFIX));
    for (const name of earlier.slice(0, 1 - MOST_ATTEMPTS)) cookies.clear(response, name);
    cookies.set(response, attempt.cookie, verifier, ATTEMPT_MS);
    redirect(response, url);
  }

  async function finish(request: IncomingMessage, response: ServerResponse, asked: URL): Promise<void> {
    const state = asked.searchParams.get('state') ?? '';
    const attempt = await attempts.open(state);
    const to = attempt?.to ?? '/';
    const verifier = attempt && cookies.read(request).get(attempt.cookie);
    const fail = (status: number, line: string): void =>
      sendNotice(response, {
        status,
        title: 'The sign-in did not finish',
        lines: [line],
        links: [{ label: 'Try again', url: site.basePath + to }],
      });
    if (!attempt || !verifier) {
      // The Back button, or a slow tab after another has signed in.
      if (await sessions.find(request)) return redirect(response, baseOf(request) + to);
      return fail(
        400,
        attempt
          ? 'It took too long, began at another address, or this browser blocks cookies.'
          : 'This Rollcall did not begin it. It may have restarted, or its replicas may not share a --session-secret.',
      );
    }

    cookies.clear(response, attempt.cookie);
    let identity: Identity;
    try {
      const callback = new URL(baseOf(request) + authPaths.callback + asked.search);
      identity = await provider.identify(callback, { ...attempt, state, verifier });
    } catch (error) {
      const cause = describeFailure(error);
      log.warn(`A sign-in failed: ${cause}`);
      // Proxies replace the body of a 502.
      return fail(400, `The provider, ${providerName}, did not confirm who you are (${cause}).`);
    }
    if (!isAllowed(identity, config.allowed)) return turnAway(response, identity, to);
    log.info({ user: identity.name }, 'Signed in');
    await sessions.start(response, identity);
    redirect(response, baseOf(request) + to);
  }

  function turnAway(response: ServerResponse, identity: Identity, to: string): void {
    const reasons = explainRefusal(identity, config).join(' ');
    log.warn({ user: identity.name }, `Refused a sign-in. ${reasons}`);
    sendNotice(response, {
      status: 403,
      title: 'You do not have access',
      lines: [`You signed in as ${identity.name}. ${reasons}`, 'Ask whoever runs this Rollcall to let you in.'],
      links: [signInLink('Sign in as someone else', to)],
    });
  }

  async function signOut(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { origin, host } = request.headers;
    if (origin !== undefined && origin !== new URL(baseOf(request)).origin && origin !== `http://${host}`) {
      return refuse(request, response, { status: 403, detail: 'Only Rollcall’s own pages can sign you out.' });
    }
    const isStored = await sessions.end(request, response);
    const url = await provider.signOutUrl();
    sendNotice(response, {
      status: 200,
      title: 'You are signed out',
      lines: [
        `You may still be signed in at ${providerName}, which would let this browser in again without asking.`,
        ...(isStored ? [] : ['Until Rollcall’s database answers again, other replicas accept a copy of this session.']),
      ],
      links: [signInLink('Sign in again', '/'), ...(url ? [{ label: `Sign out of ${providerName} too`, url }] : [])],
    });
  }

  return {
    async answerOwn(request, response) {
      const asked = new URL(`http://rollcall${request.url}`);
      const to = returnAddress(asked.searchParams.get('to'));
      if (request.method === 'POST') await signOut(request, response);
      else if (asked.pathname === authPaths.callback) await finish(request, response, asked);
      else if (asked.pathname === authPaths.signIn) await begin(request, response, to, true);
      // The signed-out page, opened again from the address bar.
      else if (asked.pathname === authPaths.signOut) redirect(response, site.basePath || '/');
      else return false;
      return true;
    },
    async identify(request, response) {
      const session = await sessions.find(request);
      if (!session) return null;
      const { id, name, email, accessGroups, until } = session;
      signOuts.bind(response, id);
      const describe = (): string[] => describeSession(session, config);
      return { user: { name, canSignOut: true }, email, groups: accessGroups, describe, until };
    },
    greet: (request, response) => begin(request, response, returnAddress(request.url), false),
  };
}
