import type { IncomingMessage, ServerResponse } from 'node:http';
import type { User } from '@/lib/api/user';

/** Someone who has signed in. */
export interface Visitor {
  user: User;
  /** In lower case. Null unless the provider or the proxy vouches for it. */
  email: string | null;
  /** At least those of their groups that `access` names. */
  groups: string[];
  /** What is known of their groups and address, for the page that says that no entry matches them. */
  describe(): string[];
  /** When their open streams must end. */
  until: number;
}

/** One way for people to sign in. Addresses reach it without the base path. */
export interface SignIn {
  /** Answers the requests that belong to signing in and out, and says whether this was one. */
  answerOwn?(request: IncomingMessage, response: ServerResponse): Promise<boolean>;
  identify(request: IncomingMessage, response: ServerResponse): Promise<Visitor | null>;
  /** Answers a browser that opened a page, and was not identified. */
  greet(request: IncomingMessage, response: ServerResponse): Promise<void> | void;
}
