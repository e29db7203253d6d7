import type { Pace } from '@/lib/assess/plan';

interface Waiter {
  name: string;
  start(pace: Pace): void;
}

/**
 * Lets a few costly readings of each pace run at a time. The others wait here, where they follow their deployment's pace:
 * a call that already waits in the budget keeps its place, and a backlog of those would hold up a new ramp for minutes.
 */
export class Turns {
  private readonly free: Record<Pace, number> = { urgent: 3, normal: 1, rare: 1 };
  private readonly waiting = new Set<Waiter>();

  constructor(private readonly paceOf: (name: string) => Pace) {}

  async take<T>(name: string, read: () => Promise<T>): Promise<T> {
    const pace = await new Promise<Pace>((start) => {
      this.waiting.add({ name, start });
      this.admit();
    });
    try {
      return await read();
    } finally {
      this.free[pace]++;
      this.admit();
    }
  }

  /** Starts the readings that have room, oldest first. Call it when a pace has changed. */
  admit(): void {
    for (const waiter of this.waiting) {
      const pace = this.paceOf(waiter.name);
      if (this.free[pace] === 0) continue;
      this.free[pace]--;
      this.waiting.delete(waiter);
      waiter.start(pace);
    }
  }
}
