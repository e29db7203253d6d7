/** Who is signed in. */
export interface User {
  name: string;
  /** False behind a proxy, whose session it is. */
  canSignOut: boolean;
}

/** How the server tells the pages. It removes any that a request brings along. */
export const USER_HEADER = 'x-rollcall-user';

export function writeUser(user: User): string {
  return encodeURIComponent(JSON.stringify(user));
}

export function readUser(header: string | null): User | null {
  return header === null ? null : JSON.parse(decodeURIComponent(header));
}
