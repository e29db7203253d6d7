import { give, type Kind, text } from '../settings/values';

interface ImageParts {
  repository: string | undefined;
  tag: string | undefined;
  digest: string | undefined;
}

const TAG = /\w[\w.-]{0,127}/.source;
const DIGEST = /sha\d+:[\da-f]{32,}/.source;
const REPOSITORY = /(?:[\w.-]+:\d+\/)?[\w.-]+(?:\/[\w.-]+)*/.source;
const digestAlone = new RegExp(`^${DIGEST}$`);
const tagAlone = new RegExp(`^${TAG}$`);
const whole = new RegExp(`^(${REPOSITORY})?(?::(${TAG}))?(?:@(${DIGEST}))?$`);

/** Null unless it has the form of an image. A container runtime may put a scheme before one. */
function parseImage(image: string): ImageParts | null {
  const bare = image.replace(/^[\w-]+:\/\//, '');
  const [match, repository, tag, digest] = whole.exec(digestAlone.test(bare) ? `@${bare}` : bare) ?? [];
  if (!match) return null;
  return {
    repository: repository?.replace(/^(index\.)?docker\.io\/(library\/)?/, ''),
    tag: tag ?? (digest ? undefined : 'latest'),
    digest,
  };
}

function parseReference(reference: string): ImageParts | null {
  // A digest that is cut short would pass for a tag of the image "sha256".
  if (/^sha\d+:/.test(reference) && !digestAlone.test(reference)) return null;
  return parseImage(tagAlone.test(reference) ? `:${reference}` : reference);
}

export const imageReference: Kind<string> = text.refine(
  (reference) => parseReference(reference) !== null,
  give('an image, a tag or a whole digest, such as registry.example/shop/orders:1.4.2 or 1.4.2'),
);

/** The images that a reference may mean. A tag alone could be a sidecar's by chance, so it means the worker's. */
export function imagesFor(target: { images: string[]; sidecarImages?: string[] }, reference: string | null): string[] {
  const wanted = parseReference(reference ?? '');
  if (wanted?.repository || wanted?.digest) return target.images;
  return target.images.filter((image) => !target.sidecarImages?.includes(image));
}

/** The reference may leave out the registry, or the whole repository. A digest overrules a tag, as it does in a pull. */
export function hasImage(images: string[], reference: string): boolean {
  const wanted = parseReference(reference);
  if (!wanted) return false;
  return images.map(parseImage).some((image) => {
    if (!image || (wanted.repository && !`/${image.repository}`.endsWith(`/${wanted.repository}`))) return false;
    return wanted.digest ? image.digest === wanted.digest : image.tag === wanted.tag;
  });
}
