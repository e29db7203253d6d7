import type { IncomingMessage, ServerResponse } from 'node:http';
import type { User } from '@/lib/api/user';

/** Someone who may see everything. */
export interface Visitor {
  user: User;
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
