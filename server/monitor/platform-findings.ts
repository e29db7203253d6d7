import { compareFindings } from '@/lib/findings/cards';
import { affects } from '@/lib/present/summary';
import type { DeploymentView, Finding } from '@/lib/views';

/** A deployment is judged and stored without the platform findings that affect it, and shown with them. */
export function withPlatformFindings(view: DeploymentView, platform: Finding[]): DeploymentView {
  if (view.deletedAt) return view;
  const affecting = platform.filter((finding) => affects(finding, view));
  return { ...view, findings: [...view.findings, ...affecting].sort(compareFindings) };
}
