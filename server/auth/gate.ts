import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Logger } from 'pino';
import { wholeScope } from '@/lib/api/scope';
import { USER_HEADER, writeUser } from '@/lib/api/user';
import { sendNotice } from '../http/notice';
import { opensPage, refuse } from '../http/refusal';
import type { Gate } from '../http/server';
import type { Site } from '../http/site';
import { noAccessNotice, scopeOf } from './access';
import { oidcSignIn } from './oidc-sign-in';
import { proxySignIn } from './proxy';
import type { SignOuts } from './sign-outs';
import type { Visitor } from './visitor';

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

/** Compares digests, and all of them, so that the time taken tells nothing of a token or its length. */
function tokenCheck(tokens: string[]): (authorization: string | undefined) => boolean {
  const known = tokens.map(digest);
  return (authorization) => {
    const offered = /^bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
    if (offered === undefined) return false;
    const theirs = digest(offered);
    return known.map((ours) => timingSafeEqual(ours, theirs)).includes(true);
  };
}

function admit(request: IncomingMessage, response: ServerResponse, { user, until }: Visitor): void {
  request.headers[USER_HEADER] = writeUser(user);
  const cutOff = setTimeout(() => response.destroy(), until - Date.now()).unref();
  response.once('close', () => clearTimeout(cutOff));
}

/** It knows no list of routes, so a new route is closed like any other. */
export function createGate(site: Site, signOuts: SignOuts, log: Logger): Gate {
  const { auth } = site;
  if (auth.mode === 'none') return async () => wholeScope();
  const signIn = auth.mode === 'proxy' ? proxySignIn(auth) : oidcSignIn(auth, site, signOuts, log);
  const hasToken = tokenCheck(auth.tokens);

  return async (request, response) => {
    if (await signIn.answerOwn?.(request, response)) return null;
    const { authorization } = request.headers;
    if (hasToken(authorization)) return wholeScope();
    // A token that is not ours proves nothing either way: proxies pass on their own.
    const visitor = await signIn.identify(request, response);
    if (visitor) {
      const scope = scopeOf(visitor, auth.access);
      if (scope) admit(request, response, visitor);
      else if (opensPage(request)) sendNotice(response, noAccessNotice(visitor, site.basePath));
      else refuse(request, response, { status: 403, detail: noAccessNotice(visitor, '').lines.join(' ') });
      return scope;
    }

    if (opensPage(request)) await signIn.greet(request, response);
    else {
      const detail = authorization
        ? 'That is not one of the tokens given with --api-token. Send "Authorization: Bearer TOKEN".'
        : 'Sign in first. A script sends "Authorization: Bearer TOKEN", with a token given with --api-token.';
      refuse(request, response, { status: 401, detail });
    }
    return null;
  };
}
