import { useMemo } from 'react';
import type { SteadyCard } from '@/lib/fleet/rank';
import { type FleetView, inOrderOf, viewFleet } from '@/lib/fleet/view';
import { useRuleNames } from './provider';
import { useLive } from './queries';
import { useFrozenAt } from './rendered';
import { useFleetFilter } from './use-fleet-filter';
import { useSteadyCards } from './use-steady-cards';

/** The fleet under the URL's filter, in an order that does not follow every reading. */
export function useFleetView(): Omit<FleetView, 'cards'> & { cards: SteadyCard[] } {
  const fleet = useLive('fleet');
  const status = useLive('status');
  const filter = useFleetFilter();
  const rules = useRuleNames();
  const view = useMemo(() => viewFleet(fleet, status, filter, rules), [fleet, status, filter, rules]);
  const cards = useSteadyCards(view.cards, JSON.stringify([filter, useFrozenAt()]));
  return useMemo(() => ({ ...view, cards, deployments: inOrderOf(cards, view.deployments) }), [view, cards]);
}
