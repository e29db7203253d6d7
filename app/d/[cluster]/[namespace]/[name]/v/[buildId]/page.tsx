import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { decodeRef, deploymentRoute } from '@/app/d/deployment-route';
import type { DeploymentRef } from '@/lib/ref';
import { decodeSegment } from '@/lib/urls';

interface Props {
  params: Promise<DeploymentRef & { buildId: string }>;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  const { buildId, ...ref } = await params;
  const { namespace, name } = decodeRef(ref);
  return { title: `${decodeSegment(buildId)} · ${namespace}/${name}` };
}

export default async function Page({ params }: Props): Promise<ReactNode> {
  const { buildId, ...ref } = await params;
  return deploymentRoute(decodeRef(ref), decodeSegment(buildId));
}
