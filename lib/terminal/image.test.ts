import { expect, test } from 'vitest';
import { hasImage, imageReference } from './image';

const digest = `sha256:${'ab'.repeat(32)}`;
const other = `sha256:${'cd'.repeat(32)}`;

test.each([
  ['registry.example/shop/orders:1.4.2', 'registry.example/shop/orders:1.4.2', true],
  ['registry.example/shop/orders:1.4.2', 'shop/orders:1.4.2', true],
  ['registry.example/shop/orders:1.4.2', '1.4.2', true],
  ['registry.example/shop/orders:1.4.2', '1.4', false],
  ['registry.example/shop/orders:11.4.2', '1.4.2', false],
  ['registry.example/shop/backorders:1', 'orders:1', false],
  ['registry.example/shop/orders:1', 'other.example/shop/orders:1', false],
  ['registry.example/shop/orders:1', 'registry.example/shop/orders', false],
  ['registry.example:5000/orders', '5000', false],
  ['registry.example:5000/orders', 'latest', true],
  ['registry.example:5000/orders:7', 'registry.example:5000/orders:7', true],
  ['orders:1', 'docker.io/library/orders:1', true],
  [`shop/orders:1@${digest}`, '1', true],
  [`shop/orders:1@${digest}`, digest, true],
  [`shop/orders:1@${digest}`, `shop/orders:1@${other}`, false],
  [`shop/orders@${digest}`, `shop/orders:1@${digest}`, true],
  [`shop/orders@${digest}`, 'latest', false],
  [`docker-pullable://shop/orders@${digest}`, `@${digest}`, true],
  [digest, digest, true],
])('%s is matched by %s: %s', (image, reference, matches) => {
  expect(imageReference.parse(reference)).toBe(reference);
  expect(hasImage(['mesh/proxy:0', image], reference)).toBe(matches);
});

test.each(['', 'shop/orders:', 'shop/orders@', 'sha256:abc123', 'a b', '$TAG'])('"%s" is no reference', (reference) => {
  expect(imageReference.safeParse(reference).error.issues[0].message).toContain(
    'Give an image, a tag or a whole digest',
  );
});
