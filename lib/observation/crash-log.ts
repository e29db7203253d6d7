import { z } from 'zod';
import { millis } from './limits';

/** One run stands for all the runs of a container that end with the same exit code. */
export const crashLogSchema = z.object({
  /** The pods that it stands for: a build ID, or a controller's `namespace/release`. */
  group: z.string(),
  container: z.string(),
  exitCode: z.number(),
  /** With a problem, it holds only the termination message. */
  run: z
    .object({
      pod: z.string(),
      finishedAt: millis,
      quote: z.string().nullable(),
      terminationMessage: z.array(z.string()),
      lines: z.array(z.string()),
    })
    .nullable(),
  problem: z.object({ reason: z.enum(['forbidden', 'failed']), detail: z.string() }).nullable(),
});
export type CrashLog = z.infer<typeof crashLogSchema>;
