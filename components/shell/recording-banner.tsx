import type { ReactNode } from 'react';
import { useZone } from '@/components/live/zone';
import { exactTime } from '@/components/ui/time';
import type { StatusView } from '@/lib/views';

export function RecordingBanner({ recording, now }: Pick<StatusView, 'recording' | 'now'>): ReactNode {
  const zone = useZone();
  if (!recording) return null;
  return (
    <aside
      aria-label="Recording"
      data-banner="recording"
      className="border-b border-line bg-sunken px-3.5 py-2 text-[13px] sm:px-7"
    >
      <strong>This is a recording, not a live cluster.</strong>
      {!recording.playing && ` It has ended, and stays at ${exactTime(now, zone)}.`}
      {recording.cutOff && ' The file is cut off, and plays up to the cut.'}
      {recording.demo && (
        <>
          {' '}
          To watch a real cluster: <code className="whitespace-nowrap">npm start -- --kubeconfig FILE</code>
        </>
      )}
    </aside>
  );
}
