import type { ReactNode } from 'react';
import { LiveProvider } from '@/components/live/provider';
import { Frame } from '@/components/shell/frame';
import type { StreamSubject } from '@/lib/dashboard';
import { ruleReference } from '@/lib/rules/reference';
import { apiUrl } from '@/lib/urls';
import type { StreamEvent } from '@/lib/views';
import { getDashboard } from '@/server/monitor/accessor';

const rules = ruleReference.map(({ id, title, aliases }) => ({ id, title, aliases }));

interface Props {
  subject?: StreamSubject;
  /** The first view, as the events that the stream will open with. */
  initial?: StreamEvent[];
  children: ReactNode;
}

export function LivePage({ subject = 'status', initial = [], children }: Props): ReactNode {
  const url = apiUrl.stream(subject);
  return (
    <LiveProvider key={url} url={url} status={getDashboard().status()} initial={initial} rules={rules}>
      <Frame>{children}</Frame>
    </LiveProvider>
  );
}
