import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { decodeRef, deploymentRoute } from '@/app/d/deployment-route';
import type { DeploymentRef } from '@/lib/ref';

interface Props {
  params: Promise<DeploymentRef>;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  const { namespace, name } = decodeRef(await params);
  return { title: `${namespace}/${name}` };
}

export default async function Page({ params }: Props): Promise<ReactNode> {
  return deploymentRoute(decodeRef(await params));
}
