/** Keys that wait in lanes. The lanes take turns, so a key waits only as long as its own lane is, and none starves. */
export class FairQueue {
  /** None is empty, and the first has the next turn. */
  private readonly lanes = new Map<string, Set<string>>();

  get isEmpty(): boolean {
    return this.lanes.size === 0;
  }

  /** A key that waits already keeps that place too, and leaves by the one that comes up first. */
  add(key: string, lane: string): void {
    this.lanes.set(lane, (this.lanes.get(lane) ?? new Set<string>()).add(key));
  }

  take(): string | undefined {
    const [first] = this.lanes;
    if (!first) return undefined;
    const [name, keys] = first;
    const [key = ''] = keys;
    this.lanes.delete(name);
    this.lanes.set(name, keys);
    for (const [lane, waiting] of this.lanes) if (waiting.delete(key) && waiting.size === 0) this.lanes.delete(lane);
    return key;
  }
}
