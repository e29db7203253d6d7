'use client';

import type { ReactNode } from 'react';
import { Notice } from '@/components/ui/notice';

export default function ErrorPage(): ReactNode {
  return (
    <main className="mx-auto grid max-w-2xl gap-4 p-4 pt-16">
      <title>Error · Rollcall</title>
      <h1 className="title">Rollcall</h1>
      <Notice state="failed" title="This page could not be drawn">
        <p>
          The fault is in Rollcall and says nothing about your workers. Its log or the browser’s console has the cause.
        </p>
        <button type="button" className="button" onClick={() => window.location.reload()}>
          Reload
        </button>
      </Notice>
    </main>
  );
}
