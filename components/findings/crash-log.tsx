import type { ReactNode } from 'react';
import { useFetchedDeployment } from '@/components/live/queries';
import { useUnfolded } from '@/components/live/url-state';
import { Clock } from '@/components/ui/time';
import { plural } from '@/lib/format/text';
import type { Finding } from '@/lib/views';
import type { Crash, CrashOutput } from '@/lib/views/crash';

export function CrashQuote({ quote }: { quote: string }): ReactNode {
  return (
    <code data-crash-quote className="[overflow-wrap:anywhere]">
      {quote}
    </code>
  );
}

function Unread({ unread: { reason, detail } }: { unread: NonNullable<Crash['unread']> }): ReactNode {
  const texts = {
    off: (
      <>
        To see its log here, start Rollcall with <code className="whitespace-nowrap">--crash-logs</code>.
      </>
    ),
    forbidden: (
      <>
        To see its log here, let Rollcall get <code>pods/log</code>, as the chart does with <code>crashLogs</code>.
      </>
    ),
    pending: 'Its log has not been read yet.',
    failed: `Its log cannot be read: ${detail}`,
  };
  return (
    <p data-crash-unread={reason} className="note [overflow-wrap:anywhere]">
      {texts[reason]}
    </p>
  );
}

function Lines({ title, lines = [] }: { title: ReactNode; lines: string[] | undefined }): ReactNode {
  return (
    lines.length > 0 && (
      <figure className="grid grid-cols-1 gap-1">
        <figcaption className="note">{title}</figcaption>
        <pre className="rounded-md bg-sunken px-3 py-2 text-xs leading-5 whitespace-pre-wrap [overflow-wrap:anywhere] [tab-size:4]">
          {lines.join('\n')}
        </pre>
      </figure>
    )
  );
}

function Output({ output: { pod, at, terminationMessage, lines } }: { output: CrashOutput }): ReactNode {
  const run = (
    <>
      of <code>{pod}</code>, which exited at <Clock at={at} />
    </>
  );
  return (
    <>
      <Lines title={<>Termination message {run}</>} lines={terminationMessage} />
      <Lines title={<>Log {run}</>} lines={lines} />
    </>
  );
}

/** The fleet's stream carries no lines, so they are fetched when someone asks. */
function FetchedOutput({ finding, at }: { finding: Finding; at: string }): ReactNode {
  const { id, cluster, namespace = '', name = '' } = finding;
  const { data, error } = useFetchedDeployment({ cluster, namespace, name }, `${id} ${at}`);
  const output = data?.findings.find((each) => each.id === id)?.crash?.output;
  if (output) return <Output output={output} />;
  const missing = data ? 'This problem has just ended.' : 'Loading…';
  return <p className="note">{error ? `Cannot load the lines: ${error.message}` : missing}</p>;
}

/** The lines around the quote, or why there are none. */
export function CrashLog({ finding }: { finding: Finding }): ReactNode {
  const [isOpen, toggle] = useUnfolded('log', finding.id);
  const { output, unread } = finding.crash ?? {};
  return (
    <>
      {output && output.lineCount > 0 && (
        <button type="button" className="link justify-self-start text-xs" aria-expanded={isOpen} onClick={toggle}>
          {isOpen ? 'Hide' : 'Show'} its last {output.lineCount > 1 ? plural(output.lineCount, 'line') : 'line'}
        </button>
      )}
      {output &&
        isOpen &&
        (output.lines ? <Output output={output} /> : <FetchedOutput finding={finding} at={output.at} />)}
      {output?.lineCount === 0 && !unread && <p className="note">It wrote nothing to its log.</p>}
      {unread && <Unread unread={unread} />}
    </>
  );
}
