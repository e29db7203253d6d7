import { expect, test } from 'vitest';
import { identityOf, isAllowed } from './identity';

const allowed = { groups: ['sre'], emails: ['kiosk@partner.example'], domains: ['corp.example'] };
const verified = (email) => ({ email, email_verified: true });

test.each([
  [[verified('OnCall@Corp.Example')], true],
  [[verified('kiosk@partner.example')], true],
  [[{ email: 'a@corp.example', email_verified: 'true' }], true],
  [[{ sub: '1' }, verified('a@corp.example')], true],
  [[{ groups: ['dev', 'sre'] }], true],
  [[{ groups: 'sre' }], true],
  [[{ email: 'a@corp.example' }], false],
  [[{ email: 'a@corp.example', email_verified: 'false' }], false],
  [[{ email: 'kiosk@partner.example', email_verified: false }], false],
  [[{ email: 'a@corp.example' }, verified('a@other.example')], false],
  [[verified('a@sub.corp.example')], false],
  [[verified('a@notcorp.example')], false],
  [[verified('a@corp.example@other.example')], false],
  [[verified('\u212aiosk@partner.example')], false],
  [[verified(['a@corp.example'])], false],
  [[{ groups: 'sre-guests' }], false],
  [[{ groups: null, roles: ['sre'] }], false],
])('%j is let in: %s', (sources, expected) => {
  expect(isAllowed(identityOf(sources, { allowed, groupsClaim: 'groups' }), allowed)).toBe(expected);
});

test.each([
  ['realm_access.roles', { realm_access: { roles: ['sre'] } }],
  ['https://corp.example/groups', { 'https://corp.example/groups': ['sre'] }],
])('finds groups under %s', (groupsClaim, claims) => {
  expect(identityOf([claims, { realm_access: null }], { allowed, groupsClaim }).groups).toEqual(['sre']);
});

test('takes each group once, and only text', () => {
  const sources = [{ sub: '17', groups: ['sre', 7, '', null] }, { groups: ['dev', 'sre'] }];
  expect(identityOf(sources, { groupsClaim: 'groups' })).toEqual({ name: '17', email: null, groups: ['sre', 'dev'] });
});
