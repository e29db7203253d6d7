/** Runs a task again and again, never two at once. The task says how long to wait before the next. */
export class Repeater {
  private timer: NodeJS.Timeout | undefined;
  private dueAt = Infinity;
  private running: Promise<number> | null = null;
  isStopped = false;

  constructor(private readonly task: () => Promise<number>) {}

  /** Brings the next run forward. During a run, it takes effect when that ends. */
  runWithin(delayMs: number): void {
    this.dueAt = Math.min(this.dueAt, performance.now() + delayMs);
    if (this.running || this.isStopped) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.run(), Math.max(0, this.dueAt - performance.now()));
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    await this.running;
  }

  private async run(): Promise<void> {
    this.dueAt = Infinity;
    this.running = this.task();
    const waitMs = await this.running;
    this.running = null;
    this.runWithin(waitMs);
  }
}
