import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { BUSY_PROBLEM } from './limits';
import { openApiDocument } from './openapi';

const document = openApiDocument(null);

it('describes every route and no other', () => {
  const routes = readdirSync(new URL('../../app/api/v1', import.meta.url), { recursive: true })
    .map((file) => file.replaceAll('\\', '/'))
    .filter((file) => file.endsWith('/route.ts') && !file.startsWith('openapi'))
    .map((file) => `/api/v1/${file.replace('/route.ts', '').replace(/\[(\w+)\]/g, '{$1}')}`);
  expect(Object.keys(document.paths).sort()).toEqual([...routes, '/api/v1/stream'].sort());
});

it('defines every schema that it refers to', () => {
  const referred = [...JSON.stringify(document).matchAll(/"\$ref":"([^"]+)"/g)].map(([, uri]) => uri);
  const defined = Object.keys(document.components.schemas).map((name) => `#/components/schemas/${name}`);
  expect(new Set(referred)).toEqual(new Set(defined));
});

it('tells how to sign in, and of the refusals that come before any answer', () => {
  expect(document.security).toContainEqual({ bearer: [] });
  expect(document.components.securitySchemes.bearer).toMatchObject({ type: 'http', scheme: 'bearer' });
  for (const { get } of Object.values(document.paths)) expect(get.responses).toHaveProperty('401');
  expect(document.paths['/api/v1/stream'].get.responses[429].headers).toHaveProperty('Retry-After');
});

it('tells of the queue on every route, beside what else a 503 means there', () => {
  for (const { get } of Object.values(document.paths)) {
    expect(get.responses[503].description).toContain(BUSY_PROBLEM);
    expect(get.responses[503].headers).toHaveProperty('Retry-After');
  }
  expect(document.paths['/api/v1/activity'].get.responses[503].description).toContain('database');
});

it.each(['Deployment', 'Finding'])('says that a %s always has an owner, which may be null', (name) => {
  expect(document.components.schemas[name].required).toContain('owner');
});
