import { z } from 'zod';
import type { Controller } from '@/lib/observation';
import { count, many, metadata, type Parser, section, text } from './wire';

const container = z.object({
  name: z.string(),
  image: text,
  command: many(z.string()),
  args: many(z.string()),
  env: many(z.object({ name: z.string(), value: text, valueFrom: z.unknown().optional() })),
  envFrom: many(z.unknown()),
});
type Manager = z.infer<typeof container>;

/** The version label goes stale when someone overrides the image, so it counts only where the tag is no version. */
function versionOf(manager: Manager | undefined, label: string | undefined): string | null {
  const tag = manager?.image?.split('@')[0]?.match(/:([^:/]+)$/)?.[1];
  const named = [tag, label].find((candidate) => /^v?\d+\.\d+/.test(candidate ?? ''));
  return named?.replace(/^v/, '') ?? tag ?? null;
}

/** The flag beats the variable. Undefined where the value comes from somewhere that we do not read. */
function namespaceList({ command, args, env, envFrom }: Manager): string | undefined {
  const words = [...command, ...args];
  const flag = words
    .flatMap((word, at) =>
      /^--?watch-namespaces$/.test(word) ? [words[at + 1] ?? ''] : (word.match(/^--?watch-namespaces=(.*)/)?.[1] ?? []),
    )
    .at(-1);
  if (flag) return flag;
  const variable = env.findLast(({ name }) => name === 'WATCH_NAMESPACES');
  if (variable) return variable.valueFrom ? undefined : (variable.value ?? '');
  return envFrom.length > 0 ? undefined : '';
}

function watchNamespaces(manager: Manager | undefined): Pick<Controller, 'watchNamespaces'> {
  const list = manager && namespaceList(manager);
  // Kubernetes expands `$(NAME)` only when the container starts.
  if (list === undefined || list.includes('$(')) return {};
  return { watchNamespaces: list.match(/[^\s,]+/g) ?? [] };
}

export const controllerParser: Parser<Omit<Controller, 'namespaceUid'>> = {
  ties: z.object({}),
  value: z
    .object({
      metadata,
      spec: z.object({ template: z.object({ spec: z.object({ containers: z.array(container) }) }) }),
      status: section({ readyReplicas: count }),
    })
    .transform(({ metadata, spec, status }) => {
      const { containers } = spec.template.spec;
      const manager = containers.find(({ name }) => name === 'manager') ?? containers[0];
      return {
        namespace: metadata.namespace,
        name: metadata.name,
        release: metadata.labels['app.kubernetes.io/instance'] ?? null,
        version: versionOf(manager, metadata.labels['app.kubernetes.io/version']),
        ...watchNamespaces(manager),
        ready: status.readyReplicas ?? 0,
      };
    }),
};
