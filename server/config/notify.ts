import { readFileSync, statSync } from 'node:fs';
import { z } from 'zod';
import { formats } from '@/lib/notify/payload';
import { anyText, boolean, entry, give, listOf, oneOf, optional, text } from '@/lib/settings/values';
import { severities } from '@/lib/views/health';
import { namespacePattern, path } from './values';
import { decodeText, whyUnreadable } from './yaml-file';

// A webhook's URL is a secret, so no error here quotes it, nor the path of its file, where it may have been put by mistake.

const MOST_FILE_BYTES = 16 * 1024;
const WANTED = 'one URL that begins with https:// or http://';

function isWebhookUrl(given: string): boolean {
  return /^https?:\/\/\S+$/i.test(given) && URL.canParse(given);
}

/** The URL, or what is wrong with the file, to complete "urlFile …". */
export function readUrlFile(file: string): { url: string } | { fault: string } {
  let saved: string;
  try {
    const stats = statSync(file);
    // A pipe would hold up the process, and has nothing to give a second time.
    if (!stats.isFile()) return { fault: 'names something that is not a file' };
    if (stats.size > MOST_FILE_BYTES) return { fault: `names a file that is too large to be ${WANTED}` };
    saved = decodeText(readFileSync(file)).trim();
  } catch (error) {
    return { fault: `names a file that ${whyUnreadable(error)}` };
  }
  // `echo "URL" > FILE` keeps the quotes on Windows.
  const url = saved.replace(/^(["'])(.*)\1$/, '$2');
  if (isWebhookUrl(url)) return { url };
  return { fault: url ? `names a file that must hold ${WANTED}, and nothing else` : 'names a file that is empty' };
}

const owner = anyText.refine(
  (given) => /^[\w.-]+$/.test(given),
  give('the value of an owner label, or a list such as [payments, search]'),
);

function withDefault<Value>(value: z.ZodType<Value, string>, fallback: Value, help: string): z.ZodType<Value> {
  return optional(value, `${help} (default ${fallback})`).transform((given) => given ?? fallback);
}

/** The errors of the other keys quote what they refuse, and the Platform page shows what they accept. */
function refuseStrayUrl(given: unknown, context: z.RefinementCtx): unknown {
  for (const [key, value] of typeof given === 'object' ? Object.entries(given ?? {}) : []) {
    const isKnown = ['urlFile', 'format', 'severity', 'owners', 'namespaces', 'rollouts'].includes(key);
    if (key.includes('/')) {
      context.addIssue({
        code: 'custom',
        message: 'has a URL in place of a key. Write "url: " before it, with the space.',
      });
    } else if (isKnown && JSON.stringify(value).includes('://')) {
      context.addIssue({ code: 'custom', path: [key], message: 'holds a URL. Give that under url.' });
    }
  }
  return given;
}

function webhook(folder: string) {
  const fields = entry({
    url: optional(text.refine(isWebhookUrl, `must be ${WANTED}.`), "the webhook's URL; give this or urlFile"),
    urlFile: optional(path(folder), 'file that holds the URL; it is read again for each message'),
    format: withDefault(oneOf(formats), 'slack', 'what the webhook takes: slack or json'),
    severity: withDefault(oneOf(severities), 'critical', 'the mildest to post: critical, warning or info'),
    owners: listOf(owner).describe('only the deployments of these owners (default all)'),
    namespaces: listOf(namespacePattern).describe(
      'only these namespaces, each NAMESPACE or CLUSTER/NAMESPACE, in which * matches any text (default all)',
    ),
    rollouts: withDefault(boolean, false, 'also post when a rollout starts and ends'),
  });
  return z.preprocess(refuseStrayUrl, fields).superRefine(({ url, urlFile }, context) => {
    const refuse = (message: string, ...at: string[]): void => context.addIssue({ code: 'custom', path: at, message });
    if (!url && !urlFile) refuse('has an entry with no webhook. Add url or urlFile.');
    else if (url && urlFile) refuse('cannot be combined with url. Remove one.', 'urlFile');
    // With no folder, only the form is checked, for a command that sends nothing and may not have the file.
    else if (urlFile && folder) {
      const read = readUrlFile(urlFile);
      if ('fault' in read) refuse(`${read.fault}.`, 'urlFile');
    }
  });
}

export type Webhook = z.output<ReturnType<typeof webhook>>;

export function notify(folder: string): z.ZodType<Webhook[]> {
  return listOf(webhook(folder));
}
