import { summarise, worstFirst } from '../present/summary';
import type { DeploymentSummary } from '../views';
import { settled } from './world';

/** Copies of one crash-looping deployment, worst first, in 50 namespaces. `sharedKey` puts them all on one card. */
export function troubledFleet(size: number, sharedKey?: string): DeploymentSummary[] {
  const world = settled();
  world.build('v1').crashLoop().enqueue(42);
  const broken = summarise(world.run().run().view);
  return Array.from({ length: size }, (_, index) => {
    const name = `service-${String(index).padStart(4, '0')}`;
    const own = { name, namespace: `space-${index % 50}`, owner: `team-${index % 10}` };
    const cards = [name, ...(sharedKey ? [sharedKey] : [])];
    const findings = broken.findings.map((each) => ({ ...each, ...own, id: `${each.id}-${index}`, cards }));
    return { ...broken, ...own, findings };
  }).sort(worstFirst);
}
