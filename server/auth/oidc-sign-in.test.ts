import { expect, test } from 'vitest';
import { returnAddress } from './oidc-sign-in';

test.each(['/', '/d/a/b/c/v/x%2Fy?at=2026-03-14T07:56:42%2B07:00&tab=pods', '/?q=//a'])('keeps %s', (address) => {
  expect(returnAddress(address)).toBe(address);
});

test.each([
  null,
  'https://other.example/a',
  '//other.example/a',
  '/\\other.example/a',
  '/\t/other.example/a',
  '/.//other.example/a',
  '/%2e%2e//other.example/a',
  '//rollcall//other.example',
  '@other.example',
  'javascript:1',
  '//',
  '/auth/sign-in',
])('turns %j into the fleet page', (address) => {
  expect(returnAddress(address)).toBe('/');
});

test('cannot climb out of a base path, and gives up a query too long to carry', () => {
  expect(returnAddress('/../../other')).toBe('/other');
  expect(returnAddress(`/rules?q=${'x'.repeat(3000)}`)).toBe('/rules');
});
