'use client';

import { type ReactNode, useEffect, useState } from 'react';
import { fetchJson } from '@/components/live/queries';
import { RecordingBanner } from '@/components/shell/recording-banner';
import { Notice } from '@/components/ui/notice';
import { apiUrl } from '@/lib/links/urls';
import type { StatusView } from '@/lib/views';

export default function ErrorPage(): ReactNode {
  // The page's own status went down with it. Without an answer, there is only no label.
  const [status, setStatus] = useState<StatusView | null>(null);
  useEffect(() => {
    fetchJson<StatusView>(apiUrl.status()).then(setStatus, () => undefined);
  }, []);
  return (
    <>
      {status && <RecordingBanner recording={status.recording} now={status.now} />}
      <main className="mx-auto grid max-w-2xl gap-4 p-4 pt-16">
        <title>Error · Rollcall</title>
        <h1 className="title">Rollcall</h1>
        <Notice state="failed" title="This page could not be drawn">
          <p>
            The fault is in Rollcall and says nothing about your workers. Its log or the browser’s console has the
            cause.
          </p>
          <button type="button" className="button" onClick={() => window.location.reload()}>
            Reload
          </button>
        </Notice>
      </main>
    </>
  );
}
